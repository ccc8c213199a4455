"""A note in Markdown or plain text. Its front matter stays in its text, and may give its authors and date."""

import re
from contextlib import suppress

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import (
    Document,
    Reader,
)
from stillhouse.store.files import MAX_EDITABLE_BYTES
from stillhouse.text.front_matter import BLOCK, split_front_matter
from stillhouse.text.times import written_time

ENDINGS = (".md", ".markdown", ".txt", ".text")

_FIELD = re.compile(r"^(?:authors?|date|created):.*(?:\n[ \t]*- .*)*", re.MULTILINE | re.IGNORECASE)


def note_in(file: File) -> Document:
    text = file.text(MAX_EDITABLE_BYTES)
    fields = _fields(text)
    at = None
    with suppress(ValueError):  # A note is anything that someone wrote, so nothing in it is a fault.
        at = written_time(str(fields.get("date") or fields.get("created")))
    authors = names_in(fields.get("author") or fields.get("authors"))
    return Document(name=file.name, text=text, at=at, authors=authors, as_saved=text)


def names_in(value: object) -> list[str]:
    """Of a name, a list of them, or links to their pages. YAML reads a bare link as a list within a list."""
    if isinstance(value, list):
        return [name for item in value for name in names_in(item)]
    text = value if isinstance(value, str) else ""
    return re.findall(r"\[\[([^\[\]|]+)[^\[\]]*\]\]", text) or ([text] if text.strip() else [])


def _fields(text: str) -> dict[str, object]:
    """Each field is read by itself, since one line that is not valid YAML would cost them all."""
    block = BLOCK.match(text)
    fields: dict[str, object] = {}
    for field in _FIELD.findall(block[1] if block else ""):
        name, _, value = field.partition(":")
        fields[name.lower()] = value.strip()
        with suppress(ValueError):
            fields |= split_front_matter(f"---\n{field}\n---")[0]
    return fields


READER = Reader("note", ENDINGS, lambda _: True, lambda file: iter([note_in(file)]))
