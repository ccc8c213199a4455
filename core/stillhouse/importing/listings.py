"""A CSV file whose rows are records, under the names in its header."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Self

from stillhouse.importing.files import File, decoded
from stillhouse.importing.headers import Row
from stillhouse.importing.layout import parts_of
from stillhouse.importing.lines import TOO_LONG, Unreadable, Value, lines_of
from stillhouse.importing.tables import separator_of, split_rows
from stillhouse.text.clean import one_line
from stillhouse.text.words import words

ROWS_SAMPLED = 100

_OVERLONG = '"x"x'
"""It stands for a line that is too long, and is malformed both within a cell and outside one."""


@dataclass
class Listing:
    file: File
    separator: str
    header_line: int
    header: Row
    titles: dict[str, str]
    """Each column's, by its name. There are none unless the file is one table, with one row for its header."""

    @classmethod
    def of(cls, file: File) -> Self:
        separator = separator_of(file)
        start = list(islice(_rows(file, separator), ROWS_SAMPLED))
        rows = [cells for _, cells, _ in start]
        tables = [part for part in parts_of(rows) if part.header or part.body]
        headers = {tuple(tuple(rows[at]) for at in part.header) for part in tables}
        if len(headers) != 1 or len(tables[0].header) != 1:
            return cls(file, separator, 0, [], {})
        line, header, _ = start[tables[0].header[0]]
        titles: dict[str, str] = {}
        for at, title in enumerate(header):
            name = name_of(title)
            titles[f"{name} {at}" if name in titles else name] = one_line(title)
        return cls(file, separator, line, header, titles)

    def records(self) -> Iterator[Value | Unreadable]:
        first = 1
        for last, cells, is_sound in _rows(self.file, self.separator):
            # Files that were joined repeat the header.
            if last > self.header_line and cells and cells != self.header:
                try:
                    yield Value(first, self._record(cells, is_sound))
                except ValueError as error:
                    yield Unreadable(first, str(error))
            first = last + 1

    def _record(self, cells: Row, is_sound: bool) -> dict[str, str]:
        width = len(self.titles)
        decoded("".join(cells))
        if cells == [_OVERLONG]:
            raise ValueError(TOO_LONG)
        if not is_sound and len(cells) != width:
            raise ValueError("a quotation mark is unclosed or out of place; double those within a text")
        if any(cells[width:]):
            raise ValueError(f"it has more cells than the header; put quotes around a text with {self.separator!r}")
        return dict(zip_longest(self.titles, cells[:width], fillvalue=""))


def name_of(title: str) -> str:
    return "_".join(words(title[:100]))


def _rows(file: File, separator: str) -> Iterator[tuple[int, Row, bool]]:
    with file.open_text() as text:
        yield from split_rows((_OVERLONG if line is None else line for line in lines_of(text)), separator)
