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
            entries = "\n".join(f"- [{'x' if entry.is_checked else ' '}] {entry.text}" for entry in note.entries)
            labels = f"Labels: {', '.join(label.name for label in note.labels)}" if note.labels else ""
            text = "\n\n".join(filter(None, [note.title and f"# {note.title}", note.text, entries]))
            microseconds = note.created or note.edited
            at = parse_time(microseconds / 1e6) if microseconds else None
            yield Document(name="Google Keep", text=text and f"{text}\n\n{labels}", at=at, format="keep")


READER = Reader(
    "Google Keep",
    (".json",),
    has_keys("isTrashed", "(?:created|userEdited)TimestampUsec"),
    _read,
    brings=named_like(r"[^/]+\.html|Labels\.txt"),
)
