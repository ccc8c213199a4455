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
from stillhouse.importing.readers.note import names_in, note_in
from stillhouse.importing.readers.obsidian import without_links

CONFIG = "logseq/config.edn"

_AUTHOR = re.compile(r"^[ \t-]*+(?:authors?::|#\+author:|:author:)[ \t]*(.*)$", re.MULTILINE | re.IGNORECASE)
_NO_PROSE = re.compile(
    r"^[ \t]*+(?:- )?(?:(?:id|collapsed|heading|title|logseq\.[\w.-]+|card-[\w-]+|background-color):: .*"
    r"|:(?:LOGBOOK|PROPERTIES|END|id|collapsed):.*|CLOCK: \[.*|\* State \".*|#\+title:.*|[-*]*[ \t]*)$\n?"
    r"|\{\{embed \(\([0-9a-f-]{36}\)\)\}\}|\(\([0-9a-f-]{36}\)\)",
    re.MULTILINE | re.IGNORECASE,
)
_ONLY_A_TITLE = re.compile(r"\A\s*---\ntitle:.*\n---")


def _read(file: File) -> Iterator[Item]:
    root = file.root_with(CONFIG)
    if root is not None and file.place.is_relative_to(root / "logseq"):
        yield Skipped(reason="a template, or a stale copy")
        return
    note = note_in(file)
    changes = {
        "name": unquote(note.name.replace("___", "/")),
        "text": without_links(_NO_PROSE.sub("", _ONLY_A_TITLE.sub("", note.text))),
        "authors": note.authors + names_in(_AUTHOR.findall(note.text)),
        "format": "logseq",
    }
    yield note.model_copy(update=changes)


READER = Reader("Logseq", (".md", ".org"), lambda file: file.root_with(CONFIG) is not None, _read)
