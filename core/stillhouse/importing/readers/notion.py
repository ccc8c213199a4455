"""Notion's export, as Markdown or HTML. A database's rows are pages too, so its tables only repeat them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from stillhouse.importing.files import File
from stillhouse.importing.readers import html, note, table
from stillhouse.importing.readers.items import (
    Document,
    Item,
    Reader,
    Skipped,
)
from stillhouse.text.lines import as_text
from stillhouse.text.times import written_time

_ID = re.compile(r" [0-9a-f]{32}(?:_all)?(?=\.\w+$|/)|^(?:.*/)?Export-[^/]*/")
_NAME = re.compile(r"(.* [0-9a-f]{32})(_all)?")
_LINK = re.compile(r"(!?)\[([^\[\]\n]{0,300})\]\((?!https?:)[^()\s]{1,2000}\)")
_DATE = re.compile(r"(?:@|: |\| )([A-Z][a-z]{2,8} \d\d?, \d{4}(?: \d\d?:\d\d(?: [AP]M)?)?)")


def _read(file: File) -> Iterator[Item]:
    if file.ending == ".csv" and _is_repeated(file):
        yield Skipped(reason="a table whose rows are pages too")
        return
    if file.ending == ".csv":
        blocks = [block for it in table.READER.read(file) if isinstance(it, Document) for block in it.blocks]
    elif file.ending == ".html":
        blocks = html.blocks_in(file.text(html.MAX_BYTES))
    else:
        blocks = note.blocks_in(_LINK.sub(lambda link: "" if link[1] else link[2], file.text(note.MAX_BYTES)))
    at = None
    # Its title and its properties are the first two paragraphs.
    for written in reversed(_DATE.findall(as_text(blocks[:2] * (file.ending != ".csv"))[:2000])):
        with suppress(ValueError):
            at = written_time(written)
    yield Document(name=_ID.sub("", file.name), blocks=blocks, at=at, format="notion", is_exported=True)


def _is_attached(page: File, other: str) -> bool:
    """A page's files lie in a folder of its name, with or without its id."""
    return other == "index.html" or other.startswith((f"{page.place.stem}/", f"{page.place.stem[:-33]}/"))


def _is_repeated(table: File) -> bool:
    stem = table.place.stem.removesuffix("_all")
    folders = (table.place.with_name(name) for name in (stem, stem[:-33].strip(". ") or stem))
    has_a_fuller_twin = stem == table.place.stem and table.tree.has(table.place.with_name(f"{stem}_all.csv"))
    return has_a_fuller_twin or any(map(table.tree.has, folders))


READER = Reader(
    "Notion",
    (".md", ".html", ".csv"),
    lambda file: bool(_NAME.fullmatch(file.place.stem)),
    _read,
    brings=_is_attached,
)
