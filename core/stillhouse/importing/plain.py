"""Text from anywhere: a record with a `text`, a note in a file of its own, and the messages of a chat transcript."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from stillhouse.errors import BadInput
from stillhouse.importing.fields import Imported, OptionalTime, Text, Word, fold_names
from stillhouse.memory.episode import Episode, Passage, author_name
from stillhouse.text.clean import one_line
from stillhouse.text.front_matter import split_front_matter
from stillhouse.text.times import parse_time

OTHER_ASSISTANT = "transcript-assistant"
MAX_FILE_NAME_CHARACTERS = 200

_WHEN = AliasChoices("ts", "timestamp", "time", "date", "created_at", "create_time", "datetime")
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

    def __post_init__(self) -> None:
        if self.is_owner and self.author is not None:
            raise BadInput("The words are yours or an author's. Give --as-owner or --author, not both.")

    @property
    def voice(self) -> Literal["owner", "external"]:
        return "owner" if self.is_owner else "external"

    def episode(self, kind: str, passages: Sequence[Passage], named: str, at: datetime | None) -> Episode:
        return Episode(
            kind=kind,
            source_type=self.voice,
            authors=() if self.is_owner else (author_name(self.author or named),),
            occurred_at=at,
            witnessed=self.is_owner,
            passages=tuple(passages),
        )


class _Dated(Imported):
    ts: OptionalTime = Field(None, validation_alias=_WHEN)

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
        passage = Passage(role="text", voice=speaker.voice, text=self.text.strip())
        return speaker.episode("text", [passage], self.author, self.ts)


def note_episode(file_name: str, text: str, speaker: Speaker) -> Episode | None:
    """None if it is empty. Front matter is kept as text, and may give its `author` and `date`."""
    fields: dict[str, object] = {}
    at = None
    with suppress(ValueError):  # A note is anything that someone wrote, so nothing in it is a fault.
        fields = split_front_matter(text)[0]
        at = parse_time(str(fields.get("date") or fields.get("created")))
    text = text.strip()
    if not text:
        return None
    name = one_line(file_name)[:MAX_FILE_NAME_CHARACTERS]
    author = fields.get("author")
    parts = (("title", f"{PurePath(name).stem}\n"), ("note", text))
    passages = [Passage(role=role, voice=speaker.voice, text=part) for role, part in parts if part.strip()]
    episode = speaker.episode("document", passages, author if isinstance(author, str) else "", at)
    return episode.model_copy(update={"details": {"file": name}})


def _joined(content: object) -> object:
    """Content may be a list of parts, of which only some are text."""
    if not isinstance(content, list):
        return content
    parts = (fold_names(part).get("text") if isinstance(part, dict) else part for part in content)
    return "\n".join(part for part in parts if isinstance(part, str))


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


def exchange_episodes(messages: Sequence[ChatMessage], speaker: Speaker) -> Iterator[Episode]:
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
        yield speaker.episode("transcript", passages, first.name, first.ts)
        return
    details = {}
    if not first.is_answer:
        question = speaker.episode("transcript", passages[:1], "", first.ts)
        yield question
        details = {"question": question.id}  # So that erasing it erases the copy too.
    if messages[-1].is_answer:
        exchange = speaker.episode("transcript", passages, "", first.ts)
        yield exchange.model_copy(update={"source_type": "mixed", "authors": (OTHER_ASSISTANT,), "details": details})
