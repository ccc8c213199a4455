"""A Logseq graph: nested bullets, without the properties and ids that are no prose."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import (
    Item,
    Reader,
    Skipped,
)
from stillhouse.importing.readers.note import MAX_BYTES, note_of, split_note
from stillhouse.importing.readers.obsidian import without_links

CONFIG = "logseq/config.edn"

# The page's own stand before its first bullet, or alone in that. A later block's say something about that block.
_OF_THE_PAGE = re.compile(r"\A\s*(?:- )?(?:[ \t]*(?:[\w-]+::|:[\w-]+:).*(?:\n|\Z))+")
_PROPERTY = re.compile(r"([\w-]+)::?[ \t]+(.*)")
_NO_PROSE = re.compile(
    r"^[ \t]*+(?:- )?(?:(?:id|collapsed|heading|title|logseq\.[\w.-]+|card-[\w-]+|background-color):: .*"
    r"|:(?:LOGBOOK|PROPERTIES|END|id|collapsed):.*|CLOCK: \[.*|[*#] State \".*|[-*#]*[ \t]*)$\n?"
    r"|\{\{embed \(\([0-9a-f-]{36}\)\)\}\}|\(\([0-9a-f-]{36}\)\)",
    re.MULTILINE | re.IGNORECASE,
)


def _read(file: File) -> Iterator[Item]:
    root = file.root_with(CONFIG)
    if root is not None and file.place.is_relative_to(root / "logseq"):
        yield Skipped(reason="a template, or a stale copy")
        return
    fields, text = split_note(file, file.text(MAX_BYTES))
    first = _OF_THE_PAGE.match(text)
    if first:
        fields |= {name.lower(): [value.strip()] for name, value in _PROPERTY.findall(first[0]) if name != "id"}
        text = text[first.end() :]
    text = without_links(_NO_PROSE.sub("", text))
    yield note_of(unquote(file.name.replace("___", "/")), fields, text, "logseq")


READER = Reader("Logseq", (".md", ".org"), lambda file: file.root_with(CONFIG) is not None, _read)
