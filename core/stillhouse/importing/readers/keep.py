"""Google Keep's notes, one to a file."""

from collections.abc import Iterator

from pydantic import Field

from stillhouse.importing.fields import Text
from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import (
    Document,
    Item,
    Reader,
    Skipped,
    has_keys,
    named_like,
    records,
)
from stillhouse.store.records import Record
from stillhouse.text.blocks import TICKED, UNTICKED, Block, Heading, ListItem, Paragraph
from stillhouse.text.times import parse_time


class _Entry(Record):
    text: Text = ""
    is_checked: bool = Field(False, alias="isChecked")


class _Label(Record):
    name: Text = ""


class _Note(Record):
    title: Text = ""
    text: Text = Field("", alias="textContent")
    entries: list[_Entry] = Field([], alias="listContent")
    labels: list[_Label] = []
    is_trashed: bool = Field(False, alias="isTrashed")
    created: float = Field(0, alias="createdTimestampUsec")
    edited: float = Field(0, alias="userEditedTimestampUsec")


def _read(file: File) -> Iterator[Item]:
    for note in records(file, _Note):
        if isinstance(note, Unreadable):
            yield note
        elif note.is_trashed:
            yield Skipped(reason="deleted, or spam")
        else:
            entries = [ListItem("-", f"{TICKED if it.is_checked else UNTICKED} {it.text}") for it in note.entries]
            blocks: list[Block] = [Heading(1, note.title), Paragraph(note.text), *entries]
            labels = ", ".join(label.name for label in note.labels)
            properties = {"labels": labels} if labels and (note.title or note.text or entries) else {}
            microseconds = note.created or note.edited
            at = parse_time(microseconds / 1e6) if microseconds else None
            yield Document(
                name="Google Keep", blocks=blocks, properties=properties, at=at, format="keep", is_exported=True
            )


READER = Reader(
    "Google Keep",
    (".json",),
    has_keys("isTrashed", "(?:created|userEdited)TimestampUsec"),
    _read,
    brings=named_like(r"[^/]+\.html|Labels\.txt"),
)
