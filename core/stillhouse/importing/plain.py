"""Text from anywhere: a record with a `text`, and the messages of a chat transcript."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from stillhouse.errors import BadInput
from stillhouse.importing.fields import Imported, Text, Word, WrittenTime, as_word, fold_names
from stillhouse.memory.episode import ANONYMOUS, Episode, Passage, author_name
from stillhouse.text.times import local_time

OTHER_ASSISTANT = "transcript-assistant"

TIME_NAMES = ("ts", "timestamp", "time", "date", "created_at", "create_time", "datetime")
_PEOPLE = ("user", "human", "me", "you")
_ASSISTANTS = ("assistant", "ai", "bot", "model", "gpt", "agent", "chatgpt", "claude", "gemini", "copilot")
_MACHINERY = ("system", "tool", "tool_call", "tool_use", "tool_result", "function", "function_call")
CHAT_ROLES = (*_PEOPLE, *_ASSISTANTS, *_MACHINERY)
"""Beside a `text`, only these make a transcript. A role may also be a job, such as "developer"."""


@dataclass(frozen=True)
class Speaker:
    """Whose words the owner has declared them to be. That overrules whatever a file says."""

    is_owner: bool = False
    author: str | None = None
    me: tuple[str, ...] = ()
    """The owner's names and addresses, for a file that says who wrote what."""

    def __post_init__(self) -> None:
        if self.is_owner and self.author is not None:
            raise BadInput("The words are yours or an author's. Give --as-owner or --author, not both.")

    def of_named(self, *names: str) -> "Speaker":
        """For words that the file gives to someone. They are the owner's only if that is one of the owner's names."""
        mine = set(map(author_name, self.me)) - {ANONYMOUS}
        return Speaker(is_owner=True) if mine.intersection(map(author_name, names)) else Speaker(author=self.author)

    @property
    def voice(self) -> Literal["owner", "external"]:
        return "owner" if self.is_owner else "external"

    def episode(
        self, kind: str, passages: Sequence[Passage], named: Sequence[str], at: datetime | None, file: str = ""
    ) -> Episode:
        names = [self.author] if self.author else named or [""]
        occurred_at = at and local_time(at)
        as_utc = at and at.replace(tzinfo=at.tzinfo or UTC)
        return Episode(
            kind=kind,
            source_type=self.voice,
            authors=() if self.is_owner else tuple(sorted(set(map(author_name, names)))),
            occurred_at=occurred_at,
            written_as=None if as_utc == occurred_at else as_utc,
            witnessed=self.is_owner,
            passages=tuple(passages),
            details={"file": file} if file else {},
        )


class _Dated(Imported):
    ts: WrittenTime = Field(None, validation_alias=AliasChoices(*TIME_NAMES))

    @model_validator(mode="before")
    @classmethod
    def _join_date_and_time(cls, value: Any) -> Any:
        fields = fold_names(value) if isinstance(value, dict) else {}
        time = str(fields.get("time") or "").strip()
        if fields.get("date") and re.match(r"\d\d?:\d\d|$", time):
            return fields | {"time": f"{fields['date']} {time}" if time else fields["date"]}
        return value


class PlainRecord(_Dated):
    text: Text
    author: Text = ""

    def episode(self, speaker: Speaker) -> Episode:
        if not self.text.strip():
            raise ValueError('"text" is empty; fill it in or remove the line')
        if speaker.me and self.author:
            speaker = speaker.of_named(self.author)
        passage = Passage(role="text", voice=speaker.voice, text=self.text.strip())
        return speaker.episode("text", [passage], [self.author], self.ts)


def _joined(content: object) -> object:
    """Content may be a list of parts, of which only some are text."""
    if not isinstance(content, list):
        return content
    parts = (fold_names(part) if isinstance(part, dict) else {"text": part} for part in content)
    texts = (part.get("text") for part in parts if as_word(str(part.get("type"))) not in _MACHINERY)
    return "\n".join(text for text in texts if isinstance(text, str))


class ChatMessage(_Dated):
    role: Word
    content: Annotated[Text, BeforeValidator(_joined)] = Field(validation_alias=AliasChoices("content", "text"))
    name: Text = Field("", validation_alias=AliasChoices("name", "author"))

    @property
    def is_speech(self) -> bool:
        return self.role not in (*_MACHINERY, "developer") and bool(self.content.strip())

    @property
    def is_answer(self) -> bool:
        return self.role in _ASSISTANTS


def exchange_episodes(messages: Sequence[ChatMessage], speaker: Speaker, source: str = "") -> Iterator[Episode]:
    """A person's message and its answer. As in our own chat, an assistant's words never get the owner's trust."""
    first = messages[0]
    if speaker.is_owner and first.role not in (*_PEOPLE, *_ASSISTANTS):
        speaker = Speaker(author=first.role)  # It may be an assistant that we have no name for.
    passages = [
        Passage(role="answer", voice="external", text=message.content.strip())
        if message.is_answer
        else Passage(role="message", voice=speaker.voice, text=message.content.strip())
        for message in messages
    ]
    if not speaker.is_owner:
        yield speaker.episode("transcript", passages, [first.name], first.ts, source)
        return
    details = {}
    if not first.is_answer:
        question = speaker.episode("transcript", passages[:1], [], first.ts, source)
        yield question
        details = {"question": question.id}  # So that erasing it erases the copy too.
    if messages[-1].is_answer:
        exchange = speaker.episode("transcript", passages, [], first.ts, source)
        details |= exchange.details
        yield exchange.model_copy(update={"source_type": "mixed", "authors": (OTHER_ASSISTANT,), "details": details})
