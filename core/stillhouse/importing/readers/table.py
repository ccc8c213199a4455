"""A CSV file as a document with a table. One that is a list of texts is left to be read as records."""

import io
import re
from collections.abc import Iterator

from stillhouse.importing.columns import author_column, is_a_list_of_texts
from stillhouse.importing.files import File
from stillhouse.importing.layout import blocks_in
from stillhouse.importing.listings import name_of
from stillhouse.importing.readers.grid import require_room
from stillhouse.importing.readers.items import Document, Item, Reader
from stillhouse.importing.tables import separator_of, split_rows
from stillhouse.text.blocks import Table
from stillhouse.text.clean import well_formed

MAX_BYTES = 50_000_000
MAX_LINES = 500_000

_DAMAGED = "Some letters are not of its encoding, and were not read. Save it as UTF-8, or give --encoding."


def _read(file: File) -> Iterator[Item]:
    if file.size > MAX_BYTES:
        raise ValueError(f"is a table of over {MAX_BYTES:,} bytes; split it")
    with file.open_text() as opened:
        written = opened.read()
    if "\x00" in written and re.search("[\x01-\x08]", written):
        raise ValueError("is not text; save it as CSV")
    text = well_formed(written)
    left_out = [] if text == written else [_DAMAGED]
    if text.count("\n") > MAX_LINES:
        raise ValueError(f"is a table of over {MAX_LINES:,} lines; split it")
    separator = separator_of(file)
    require_room(cells=text.count(separator) + text.count("\n"))
    lines = io.StringIO(text.replace("\x00", "").replace("\ufeff", "").rstrip("\x1a"))
    rows = [cells for _, cells, _ in split_rows(lines, separator)]
    require_room(columns=max(map(len, rows), default=0))
    blocks = list(blocks_in(rows))
    authors = {author for block in blocks if isinstance(block, Table) for author in _authors(block)}
    yield Document(name=file.name, blocks=[*blocks], authors=sorted(authors), left_out=left_out, format="csv")


def _authors(table: Table) -> list[str]:
    """Their words are no more the owner's for being in a table."""
    names = [name_of(title.rpartition(" / ")[2]) for title in table.header]
    column = author_column(names)
    if not column:
        return []
    at = names.index(column)
    return [row[at] for row in table.rows if at < len(row) and row[at]]


READER = Reader("table", (".csv", ".tsv"), lambda file: not is_a_list_of_texts(file), _read)
