"""Streams the rows of a CSV file as records, under the names in its header."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

from stillhouse.importing.files import File, decoded
from stillhouse.importing.lines import BLANK, MAX_RECORD_CHARACTERS, TOO_LONG, Unreadable, Value, lines_of
from stillhouse.text.clean import one_line
from stillhouse.text.words import words

SEPARATORS = ",;\t|"
LINES_BEFORE_A_HEADER = 30
TEXT_COLUMNS = ("text", "content", "body", "message", "note", "notes", "comment")
"""The first of these that a header has is the one that is read."""

_BAD_QUOTE = f"a quotation mark is unclosed or out of place, or the row is {TOO_LONG}"


class Row(dict[str, str]):
    titles: dict[str, str]
    """Each column's, as the header writes it."""


def read_rows(source: File, text_columns: tuple[str, ...] = TEXT_COLUMNS) -> Iterator[Value | Unreadable]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    with source.open_text() as file:
        header = _header(file, text_columns)
        if header is None:
            choices = " or ".join(filter(None, [", ".join(text_columns[:-1]), text_columns[-1]]))
            yield Unreadable(1, f"no header names a text column; call one of them {choices}")
            return
        skipped = header.line
        separator = header.separator
        names = header.names
        if any(names.count(name) > 1 for name in ("text", "content", "role", "author")):
            yield Unreadable(skipped, "two columns have the same name; rename one")
            return
        file.seek(0)
        # One that is too long gives the reader a line that it must refuse.
        body = ('"""x' if line is None else line for line in islice(lines_of(file), skipped, None))
        is_padded = separator != "\t" and len(names) > 1
        reader = csv.reader(body, delimiter=separator, strict=True, skipinitialspace=is_padded)
        while True:
            number = skipped + reader.line_num + 1
            try:
                cells = list(map(decoded, next(reader)))
            except StopIteration:
                return
            except ValueError as error:
                yield Unreadable(number, str(error))
            except csv.Error:
                last = skipped + reader.line_num
                lost = f"; nothing is read from here to line {last}" if last > number else ""
                yield Unreadable(number, f"{_BAD_QUOTE}{lost}")
            else:
                # Files that were joined repeat the header.
                if "".join(cells).strip(BLANK) and _names(cells, text_columns) != names:
                    yield _record(number, header, names, cells)


@dataclass(frozen=True)
class _Header:
    """A line that names a text column. So may a title above it, and a row below it."""

    line: int
    separator: str
    cells: list[str]
    lines_below: list[str]
    text_columns: tuple[str, ...]

    @property
    def below(self) -> Iterator[list[str]]:
        return _rows(self.lines_below, self.separator)

    @property
    def names(self) -> list[str]:
        return _names(self.cells, self.text_columns)

    @property
    def is_certain(self) -> bool:
        return ["text"] in map(words, self.cells) or {"role", "content"} <= set(self.names)

    @property
    def has_digits(self) -> bool:
        return any(map(str.isdigit, "".join(self.cells)))

    @property
    def may_be_a_title(self) -> bool:
        """Such as "Notes", or "Notes, March 2026"."""
        stands_apart = self.has_digits or not any(next(self.below, ()))
        return len(self.names) == 1 or (self.names[0] == "text" and not self.is_certain and stands_apart)

    @property
    def heads_a_table(self) -> bool:
        widths = [len(row) for row in self.below if any(row)]
        fits = widths.count(len(self.cells)) * 2 > len(widths) and not self.has_digits
        return len(self.names) > 1 and (self.is_certain or fits)


def _header(file: TextIO, text_columns: tuple[str, ...]) -> _Header | None:
    lines = [(line or "")[:10_000] for line in islice(lines_of(file), 2 * LINES_BEFORE_A_HEADER)]
    found = []
    for number, line in enumerate(lines[:LINES_BEFORE_A_HEADER], 1):
        readings = [
            _Header(number, separator, next(_rows([line], separator)), lines[number:], text_columns)
            for separator in SEPARATORS
        ]
        named = [header for header in readings if "text" in header.names or header.is_certain]
        if named:
            found.append(max(named, key=lambda header: len(header.names)))
    if found and found[0].may_be_a_title:
        return next((header for header in found[1:] if header.heads_a_table), found[0])
    return next(iter(found), None)


def _rows(lines: list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def _names(cells: list[str], text_columns: tuple[str, ...]) -> list[str]:
    names = ["_".join(words(cell[:100])) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if {"role", "content"} <= set(names):
        return names
    chosen = next((name for name in text_columns if name in names), None)
    return ["text" if name == chosen else name for name in names]


def _record(line: int, header: _Header, names: list[str], cells: list[str]) -> Value | Unreadable:
    if not "".join(cells[len(names) :]).strip(BLANK):
        row = Row(dict.fromkeys(names, "") | {name: cell.strip() for name, cell in zip(names, cells, strict=False)})
        row.titles = {name: one_line(title) for name, title in zip(names, header.cells, strict=False)}
        return Value(line, row)
    if len(names) == 1:
        return Value(line, {"text": header.separator.join(cells)})
    return Unreadable(line, f"it has more cells than the header; put quotes around a text with {header.separator!r}")
