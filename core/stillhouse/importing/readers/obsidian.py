"""An Obsidian vault: notes whose links read as their labels."""

import re
from collections.abc import Iterator

from stillhouse.importing.fields import Text
from stillhouse.importing.files import File
from stillhouse.importing.readers.items import (
    Item,
    Reader,
    Skipped,
    records,
)
from stillhouse.importing.readers.note import MAX_BYTES, note_of, split_note
from stillhouse.store.records import Record

_LINK = re.compile(r"(!?)\[\[(?:[^\[\]|\n]{0,300}\|)?([^\[\]\n]{1,300})\]\]")


class _Templates(Record):
    folder: Text = ""
    templates_folder: Text = ""


def without_links(text: str) -> str:
    """An embedded file leaves nothing."""
    return _LINK.sub(lambda link: "" if link[1] else link[2], text)


def _read(file: File) -> Iterator[Item]:
    saved = file.text(MAX_BYTES)
    fields, text = split_note(file, saved)
    note = note_of(file.name, fields, without_links(text), "obsidian")
    yield note.model_copy(update={"as_saved": without_links(saved)})


def _is_a_template(file: File) -> bool:
    root = file.root_with(".obsidian")
    if root is None:
        return False
    places = (".obsidian/templates.json", ".obsidian/plugins/templater-obsidian/data.json")
    found = (
        it
        for settings in filter(None, (file.tree.file(root / it) for it in places))
        for it in records(settings, _Templates)
    )
    folders = ((it.folder or it.templates_folder).strip("/") for it in found if isinstance(it, _Templates))
    return any(folder and file.place.is_relative_to(root / folder) for folder in folders)


TEMPLATES = Reader(
    "Obsidian", (".md",), _is_a_template, lambda _: iter([Skipped(reason="a template, or a stale copy")])
)
READER = Reader("Obsidian", (".md",), lambda file: file.root_with(".obsidian") is not None, _read)
