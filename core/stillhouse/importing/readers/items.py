"""What every reader yields, and what it is made of."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from stillhouse.errors import first_problem
from stillhouse.importing.fields import Text
from stillhouse.importing.files import File
from stillhouse.importing.json_files import read_values
from stillhouse.importing.lines import Unreadable
from stillhouse.store.records import AnyRecord, Record
from stillhouse.text.blocks import Block

Format = Literal["jsonl", "json", "csv", "note", "knowledge"]
Records = Literal["jsonl", "json", "csv", "knowledge", "items"]
"""The formats that need no reader. `items` is what a reader has yielded elsewhere."""


class Turn(Record):
    is_human: bool
    text: Text
    at: datetime | None


class Conversation(Record):
    """With an assistant."""

    kind: Literal["conversation"] = "conversation"
    source: str
    """What it is cited as. That is not its title, which may change between two exports."""
    turns: list[Turn]
    account: str = ""
    """Whose it is, where an export mixes several people's."""


class Message(Record):
    """In a mail or a group chat."""

    kind: Literal["mail", "message"] = "message"
    source: str
    author: Text
    address: Text = ""
    text: Text
    at: datetime | None
    was_sent: bool = False
    """For a letter, whether it went out from this mailbox rather than came in."""


class Document(Record):
    kind: Literal["document"] = "document"
    name: Text
    blocks: list[Block] = []
    title: Text = ""
    aliases: list[Text] = []
    properties: dict[str, Text] = {}
    left_out: list[str] = []
    """What the reader knows that it has not read, each as a sentence."""
    at: datetime | None = None
    changed_at: datetime | None = None
    """Its file's own time."""
    authors: list[Text] = []
    format: str
    as_saved: Text = ""
    """For a note, the text that earlier releases stored."""
    is_exported: bool = False
    """Then it stays when a later export lacks it."""


class Skipped(Record):
    kind: Literal["skipped"] = "skipped"
    reason: str


class Doubt(Record):
    """Something that the reader had to assume."""

    kind: Literal["doubt"] = "doubt"
    text: str


Item = Annotated[Conversation | Message | Document | Skipped | Doubt, Field(discriminator="kind")] | Unreadable


@dataclass(frozen=True)
class Reader:
    name: str
    endings: tuple[str, ...]
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterator[Item]]
    """It may raise ValueError, with the cause and the fix."""
    brings: Callable[[File, str], bool] | None = None
    """Whether the file at this path, from the folder of one of its own, came with that and is nobody's words."""


def named_like(pattern: str) -> Callable[[File, str], bool]:
    return lambda _, other: bool(re.fullmatch(pattern, other))


def has_keys(*patterns: str) -> Callable[[File], bool]:
    """Within a JSON string a quotation mark is escaped, so no text can pass for a key."""
    keys = [re.compile(rf'(?<!\\)"(?:{pattern})"\s*:') for pattern in patterns]
    return lambda file: all(key.search(file.start) for key in keys)


def records(file: File, shape: type[AnyRecord]) -> Iterator[AnyRecord | Unreadable]:
    """Each value of a JSON array, or of JSON Lines, one at a time."""
    for item in read_values(file, is_document=file.ending == ".json"):
        try:
            yield item if isinstance(item, Unreadable) else shape.model_validate(item.value)
        except ValidationError as error:
            yield Unreadable(item.line, f"not as this format has it ({first_problem(error)}); export it again")
