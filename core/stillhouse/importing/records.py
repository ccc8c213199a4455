"""Files of records: JSON Lines, JSON and tables, which hold plain text, transcripts or another agent's episodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stillhouse.errors import first_problem
from stillhouse.importing.columns import WholeRow, read_table
from stillhouse.importing.contemplative import AgentRecord, Engagement
from stillhouse.importing.episodes import MAX_EPISODE_CHARACTERS
from stillhouse.importing.fields import as_word, fold_names
from stillhouse.importing.finding import Input
from stillhouse.importing.json_files import read_values
from stillhouse.importing.knowledge import KnowledgeRow, read_knowledge
from stillhouse.importing.lines import Unreadable, Value
from stillhouse.importing.plain import CHAT_ROLES, ChatMessage, PlainRecord, Speaker, exchange_episodes
from stillhouse.importing.report import ImportReport
from stillhouse.memory.episode import Episode

NO_SPEECH = "an empty, system or tool message"

_END_OF_CHAT = object()


@dataclass
class RecordReader:
    speaker: Speaker
    secrets: Sequence[str]
    report: ImportReport
    is_from_before: Callable[[Episode], bool]

    def episodes(self, file: Input) -> Iterator[Episode]:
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
                episode = self._as_first_stored(item.value) or self._episode(record, item.value)
                _check_length(episode.characters)
            except ValueError as error:
                self.report.bad_line(file.file.label, item.line, first_problem(error))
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
            self.report.skip(NO_SPEECH)
            return
        _check_length(len(message.content) if message else 0)
        if asked and not (message and message.is_answer):
            yield from exchange_episodes([asked.pop()], self.speaker)
        asked += [message] if message else []
        if message and message.is_answer:
            yield from exchange_episodes(asked, self.speaker)
            asked.clear()

    def _episode(self, record: PlainRecord | AgentRecord | KnowledgeRow, value: object) -> Episode:
        match record:
            case PlainRecord() if isinstance(value, WholeRow) and value.is_a_message:
                sent = record.episode(self.speaker.of_named(record.author))
                return sent.model_copy(update={"kind": "message"})
            case PlainRecord() if isinstance(value, WholeRow) and record.author:
                return record.episode(self.speaker.of_named(record.author))
            case PlainRecord():
                return record.episode(self.speaker)
            case KnowledgeRow():
                return record.episode(self.secrets)
            case AgentRecord():
                return record.episode()

    def _as_first_stored(self, value: object) -> Episode | None:
        """A row that an earlier release stored without its other columns is not stored again."""
        with suppress(ValueError):
            episode = (
                PlainRecord.model_validate(value.bare).episode(self.speaker) if isinstance(value, WholeRow) else None
            )
            return episode if episode and self.is_from_before(episode) else None
        return None


def _values(file: Input) -> Iterator[Value | Unreadable]:
    if file.format == "csv":
        return read_table(file.file)
    if file.format == "knowledge":
        return read_knowledge(file.file)
    return read_values(file.file, is_document=file.format == "json")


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
