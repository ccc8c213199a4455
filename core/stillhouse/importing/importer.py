"""`import`: reads each record of each file, and stores the new episodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from stillhouse.errors import BadInput, first_problem
from stillhouse.importing.contemplative import AgentRecord, Engagement
from stillhouse.importing.fields import as_word, fold_names
from stillhouse.importing.finding import Input
from stillhouse.importing.json_files import read_values
from stillhouse.importing.knowledge import KnowledgeRow, read_knowledge
from stillhouse.importing.lines import Unreadable, Value
from stillhouse.importing.plain import CHAT_ROLES, ChatMessage, PlainRecord, Speaker, exchange_episodes, note_episode
from stillhouse.importing.syncing import Contents
from stillhouse.importing.tables import read_rows
from stillhouse.memory.episode import Episode
from stillhouse.memory.memory import Memory
from stillhouse.store.files import read_editable
from stillhouse.store.records import Record

MAX_EPISODE_CHARACTERS = 1_000_000
MAX_LISTED_PROBLEMS = 100
BATCH_CHARACTERS = 2_000_000
BATCH_EPISODES = 500

_END_OF_CHAT = object()


class BadLine(Record):
    file: str
    line: int
    reason: str


@dataclass
class ImportReport:
    files: int = 0
    episodes: int = 0
    """New episodes that `distill` will read."""

    patterns: int = 0
    """New rows of a knowledge file."""

    events: int = 0
    """New records with nothing to read, such as an upvote. They are kept, and cost no model time."""

    companions: int = 0
    """Records that only summarise an engagement in the same file."""

    duplicates: int = 0
    passed_over: int = 0
    """Empty notes, and a transcript's system, tool and empty messages."""

    bad_lines: int = 0
    problems: list[BadLine] = field(default_factory=list)
    """The first of the bad lines."""

    skipped_files: list[str] = field(default_factory=list)
    carried: list[str] = field(default_factory=list)
    """The files of this home that another agent's home has filled."""

    not_carried: list[str] = field(default_factory=list)
    """Each with the reason."""

    revision: str | None = None
    """The one that brought its character in."""

    outdated: int = 0
    """Episodes that their files no longer hold. They are not recalled any more."""

    unembedded: int = 0
    """Excerpts that only keywords find so far."""

    def add(self, other: "ImportReport", file: Path) -> None:
        """Take in the report on one file that was read elsewhere."""
        for name, amount in vars(other).items():
            if isinstance(amount, int):
                setattr(self, name, getattr(self, name) + amount)
        self.problems += [problem.model_copy(update={"file": str(file)}) for problem in other.problems]
        del self.problems[MAX_LISTED_PROBLEMS:]


@dataclass
class Importer:
    memory: Memory
    clock: Callable[[], datetime]
    speaker: Speaker
    secrets: Sequence[str]
    report: ImportReport = field(default_factory=ImportReport)
    on_batch: Callable[[Sequence[Episode]], object] = lambda _: None
    """Is shown all that is read, new or not."""
    sync: bool = False
    contents: list[Contents] = field(default_factory=list)
    """Of each file that takes the place of its earlier self."""

    def run(self, inputs: Iterable[Input]) -> ImportReport:
        for batch in _batches(episode for file in inputs for episode in self._noted(file)):
            self.on_batch(batch)
            uses = [logged.episode.use for logged in self.memory.record(batch, self.clock())]
            self.report.episodes += uses.count("experience")
            self.report.patterns += uses.count("statement")
            self.report.events += uses.count("event")
            self.report.duplicates += len(batch) - len(uses)
        self.memory.database.count(
            {"import.bad_lines": self.report.bad_lines, "import.passed_over": self.report.passed_over}
        )
        return self.report

    def _noted(self, file: Input) -> Iterator[Episode]:
        is_followed = file.key and (self.sync or file.format == "note")
        bad_lines = self.report.bad_lines
        ids = []
        for episode in self._episodes(file):
            ids += [episode.id] if is_followed else []
            yield episode
        if is_followed:
            self.contents.append(Contents(file.key, ids, is_whole=self.report.bad_lines == bad_lines))

    def _episodes(self, file: Input) -> Iterator[Episode]:
        self.report.files += 1
        if file.format != "note":
            yield from self._from_records(file)
            return
        try:
            note = note_episode(file.name, read_editable(file.path), self.speaker)
        except (BadInput, OSError) as error:
            self._bad_line(file, 1, ValueError(str(error).removeprefix(f"{file.path} ")))
        else:
            self.report.passed_over += note is None
            yield from filter(None, [note])

    def _from_records(self, file: Input) -> Iterator[Episode]:
        engagements: set[Engagement] = set()
        summaries: list[tuple[Engagement, Episode]] = []
        asked: list[ChatMessage] = []
        for item in _unwrapped(_values(file)):
            try:
                if isinstance(item, Unreadable):
                    raise ValueError(item.reason)
                record = _record(item.value, in_document=file.format in ("json", "knowledge"))
                if isinstance(record, ChatMessage) or record is None:
                    yield from self._from_chat(asked, record)
                    continue
                episode = self._episode(record)
                _check_length(episode.characters)
            except ValueError as error:
                self._bad_line(file, item.line, error)
                continue
            if isinstance(record, AgentRecord):
                engagements.update(record.engagements)
                if record.companion_of and record.companion_of not in engagements:
                    summaries.append((record.companion_of, episode))  # Its engagement may come later in the file.
                if record.companion_of:
                    self.report.companions += 1
                    continue
            yield episode
        yield from self._from_chat(asked, None)
        for engagement, episode in summaries:
            if engagement not in engagements:
                self.report.companions -= 1
                yield episode

    def _from_chat(self, asked: list[ChatMessage], message: ChatMessage | None) -> Iterator[Episode]:
        """`asked` holds the message that waits for its answer. None ends a conversation."""
        if message and not message.is_speech:
            self.report.passed_over += 1
            return
        _check_length(len(message.content) if message else 0)
        if asked and not (message and message.is_answer):
            yield from exchange_episodes([asked.pop()], self.speaker)
        asked += [message] if message else []
        if message and message.is_answer:
            yield from exchange_episodes(asked, self.speaker)
            asked.clear()

    def _episode(self, record: PlainRecord | AgentRecord | KnowledgeRow) -> Episode:
        match record:
            case PlainRecord():
                return record.episode(self.speaker)
            case KnowledgeRow():
                return record.episode(self.secrets)
            case AgentRecord():
                return record.episode()

    def _bad_line(self, file: Input, line: int, error: ValueError) -> None:
        self.report.bad_lines += 1
        if len(self.report.problems) < MAX_LISTED_PROBLEMS:
            reason = first_problem(error)
            self.report.problems.append(BadLine(file=str(file.path), line=line, reason=reason))


def _values(file: Input) -> Iterator[Value | Unreadable]:
    if file.format == "csv":
        return read_rows(file.path)
    if file.format == "knowledge":
        return read_knowledge(file.path)
    return read_values(file.path, is_document=file.format == "json")


def _unwrapped(items: Iterable[Value | Unreadable]) -> Iterator[Value | Unreadable]:
    """A whole conversation may be one value: a list of messages, or an object with `messages`."""
    for item in items:
        value = item.value if isinstance(item, Value) else None
        fields = fold_names(value) if isinstance(value, dict) else {}
        messages = fields.get("messages") if fields else value
        if isinstance(messages, list) and messages and all(isinstance(message, dict) for message in messages):
            if fields.get("text"):
                yield item
            yield from (Value(item.line, part) for part in (_END_OF_CHAT, *messages, _END_OF_CHAT))
        else:
            yield item


def _record(value: object, *, in_document: bool) -> PlainRecord | AgentRecord | KnowledgeRow | ChatMessage | None:
    if value is _END_OF_CHAT:
        return None
    if in_document and isinstance(value, str):  # The oldest knowledge files are arrays of strings.
        return KnowledgeRow(pattern=value)
    fields = fold_names(value) if isinstance(value, dict) else {}
    if "text" in fields:
        return (ChatMessage if as_word(str(fields.get("role"))) in CHAT_ROLES else PlainRecord).model_validate(value)
    if "pattern" in fields:
        return KnowledgeRow.model_validate(value)
    if "role" in fields and "content" in fields:
        return ChatMessage.model_validate(value)
    if "type" in fields or "data" in fields:
        return AgentRecord.model_validate(value)
    raise ValueError('not an episode; write {"text": ...}, {"role": ..., "content": ...}, or "ts", "type" and "data"')


def _check_length(characters: int) -> None:
    if characters > MAX_EPISODE_CHARACTERS:
        raise ValueError(f"over {MAX_EPISODE_CHARACTERS:,} characters of text; split it into several")


def _batches(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    batch: list[Episode] = []
    characters = 0
    for episode in episodes:
        batch.append(episode)
        characters += episode.characters
        if len(batch) == BATCH_EPISODES or characters >= BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    yield batch
