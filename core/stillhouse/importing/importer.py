"""`import`: finds the files, reads each record, and stores the new episodes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from pydantic import AliasChoices, Field, ValidationError

from stillhouse.errors import BadInput, first_problem
from stillhouse.importing.contemplative import AgentRecord, Engagement
from stillhouse.importing.fields import Imported, OptionalTime, Text, fold_names
from stillhouse.importing.json_files import Unreadable, read_values
from stillhouse.importing.knowledge import KnowledgeRow
from stillhouse.memory.episode import Episode, Passage, author_name
from stillhouse.memory.memory import Memory
from stillhouse.store.records import Record

MAX_EPISODE_CHARACTERS = 1_000_000
MAX_LISTED_PROBLEMS = 100
BATCH_CHARACTERS = 2_000_000
BATCH_EPISODES = 500

_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl", re.IGNORECASE)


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
    bad_lines: int = 0
    problems: list[BadLine] = field(default_factory=list)
    """The first of the bad lines."""
    skipped_files: list[str] = field(default_factory=list)

    def add(self, other: "ImportReport", file: Path) -> None:
        """Take in the report on one file that was read elsewhere."""
        for name, amount in vars(other).items():
            if isinstance(amount, int):
                setattr(self, name, getattr(self, name) + amount)
        self.problems += [problem.model_copy(update={"file": str(file)}) for problem in other.problems]
        del self.problems[MAX_LISTED_PROBLEMS:]


class PlainRecord(Imported):
    text: Text
    author: Text = ""
    ts: OptionalTime = Field(None, validation_alias=AliasChoices("ts", "timestamp", "time", "date"))

    def episode(self, *, as_owner: bool) -> Episode:
        if not self.text.strip():
            raise ValueError('"text" is empty; fill it in or remove the line')
        return Episode(
            kind="text",
            source_type="owner" if as_owner else "external",
            authors=() if as_owner else (author_name(self.author),),
            occurred_at=self.ts,
            witnessed=as_owner,
            passages=(Passage(role="text", voice="owner" if as_owner else "external", text=self.text.strip()),),
        )


@dataclass
class Importer:
    memory: Memory
    clock: Callable[[], datetime]
    as_owner: bool
    secrets: Sequence[str]
    report: ImportReport = field(default_factory=ImportReport)
    on_batch: Callable[[Sequence[Episode]], object] = lambda _: None
    """Is shown all that is read, new or not."""

    def run(self, paths: Iterable[Path]) -> ImportReport:
        for file in [file for path in paths for file in files_in(path, self.report.skipped_files)]:
            self.report.files += 1
            for batch in _batches(self._episodes(file)):
                self.on_batch(batch)
                uses = [logged.episode.use for logged in self.memory.record(batch, self.clock())]
                self.report.episodes += uses.count("experience")
                self.report.patterns += uses.count("statement")
                self.report.events += uses.count("event")
                self.report.duplicates += len(batch) - len(uses)
        self.memory.database.count({"import.bad_lines": self.report.bad_lines})
        return self.report

    def _episodes(self, file: Path) -> Iterator[Episode]:
        engagements: set[Engagement] = set()
        summaries: list[tuple[Engagement, Episode]] = []
        for item in read_values(file):
            try:
                if isinstance(item, Unreadable):
                    raise ValueError(item.reason)
                record = _record(item.value, in_document=file.suffix.lower() == ".json")
                episode = self._episode(record)
                if episode.characters > MAX_EPISODE_CHARACTERS:
                    raise ValueError(f"over {MAX_EPISODE_CHARACTERS:,} characters of text; split it into several")
            except ValueError as error:
                self._bad_line(file, item.line, error)
                continue
            if isinstance(record, AgentRecord):
                engagements.update(record.engagements)
                if record.companion_of:
                    summaries.append((record.companion_of, episode))  # Its engagement may come later in the file.
                    continue
            yield episode
        for engagement, episode in summaries:
            if engagement in engagements:
                self.report.companions += 1
            else:
                yield episode

    def _episode(self, record: PlainRecord | AgentRecord | KnowledgeRow) -> Episode:
        match record:
            case PlainRecord():
                return record.episode(as_owner=self.as_owner)
            case KnowledgeRow():
                return record.episode(self.secrets)
            case AgentRecord():
                return record.episode()

    def _bad_line(self, file: Path, line: int, error: ValueError) -> None:
        self.report.bad_lines += 1
        if len(self.report.problems) < MAX_LISTED_PROBLEMS:
            reason = first_problem(error) if isinstance(error, ValidationError) else str(error)
            self.report.problems.append(BadLine(file=str(file), line=line, reason=reason))


def files_in(path: Path, skipped: list[str]) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise BadInput(f"{path} is not a file or a folder. Check the path.")
    folder = path / "logs" if (path / "logs").is_dir() else path
    files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    # An agent's other logs share the folder with its episodes, and only their names tell them apart.
    chosen = [file for file in files if _DAY_FILE.fullmatch(file.name)]
    chosen = chosen or [file for file in files if file.suffix.lower() in (".jsonl", ".ndjson")]
    if not chosen:
        raise BadInput(f"{folder} holds no .jsonl file. Name the folder that does, or the files themselves.")
    skipped += [str(file) for file in files if file not in chosen]
    return chosen


def _record(value: object, *, in_document: bool) -> PlainRecord | AgentRecord | KnowledgeRow:
    if in_document and isinstance(value, str):  # The oldest knowledge files are arrays of strings.
        return KnowledgeRow(pattern=value)
    names = fold_names(value).keys() if isinstance(value, dict) else set()
    if "text" in names:
        return PlainRecord.model_validate(value)
    if "pattern" in names:
        return KnowledgeRow.model_validate(value)
    if "type" in names or "data" in names:
        return AgentRecord.model_validate(value)
    raise ValueError('not an episode; write {"text": ...}, or a record with "ts", "type" and "data"')


def _batches(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    batch: list[Episode] = []
    characters = 0
    for episode in episodes:
        batch.append(episode)
        characters += episode.characters
        if len(batch) == BATCH_EPISODES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch
