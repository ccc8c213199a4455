"""Streams the rows of a CSV file as records, under the names in its header."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from stillhouse.importing.lines import (
    BLANK,
    MAX_RECORD_CHARACTERS,
    NOT_UTF8,
    TOO_LONG,
    Unreadable,
    Value,
    lines_of,
    open_text,
    recoded,
)
from stillhouse.text.words import words

SEPARATORS = ",;\t|"
LINES_BEFORE_A_HEADER = 30
TEXT_COLUMNS = ("text", "content", "body", "message", "note", "notes", "comment")
"""The first of these that a header has is the one that is read."""

_NO_HEADER = f"no header names a text column; call one of them {', '.join(TEXT_COLUMNS[:-1])} or {TEXT_COLUMNS[-1]}"


def read_rows(path: Path) -> Iterator[Value | Unreadable]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    with open_text(path) as file:
        if (header := _header(file)) is None:
            yield Unreadable(1, _NO_HEADER)
            return
        skipped, separator, names = header
        if any(names.count(name) > 1 for name in ("text", "content", "role", "author")):
            yield Unreadable(skipped, "two columns have the same name; rename one")
            return
        file.seek(0)
        # One that is too long gives the reader a line that it must refuse.
        body = ('"""x' if line is None else line for line in islice(lines_of(file), skipped, None))
        reader = csv.reader(body, delimiter=separator, strict=True, skipinitialspace=separator != "\t")
        while True:
            number = skipped + reader.line_num + 1
            try:
                cells = list(map(recoded, next(reader)))
            except StopIteration:
                return
            except UnicodeError:
                yield Unreadable(number, NOT_UTF8)
            except csv.Error:
                yield Unreadable(number, f"a quotation mark is unclosed or out of place, or the row is {TOO_LONG}")
            else:
                if "".join(cells).strip(BLANK) and _names(cells) != names:  # Files that were joined repeat the header.
                    yield _record(number, names, cells, separator)


def _header(file: TextIO) -> tuple[int, str, list[str]] | None:
    """Its line, separator and names. Of the lines that could be one, the widest is: a title may be "Notes" too."""
    found = []
    for number, line in enumerate(islice(lines_of(file), LINES_BEFORE_A_HEADER), 1):
        for separator in SEPARATORS:
            cells = next(
                csv.reader([(line or "")[:10_000].strip("\r\n")], delimiter=separator, skipinitialspace=True), []
            )
            if "text" in (names := _names(cells)) or {"role", "content"} <= set(names):
                is_named = [words(cell) for cell in cells].count(["text"])
                found.append(((len(list(filter(None, names))), is_named, -number), (number, separator, names)))
        if found and max(found)[0][0] > 1:
            break
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def _names(cells: list[str]) -> list[str]:
    names = ["_".join(words(cell[:100])) for cell in cells]
    while names and not names[-1]:
        names.pop()
    if {"role", "content"} <= set(names):
        return names
    chosen = next((name for name in TEXT_COLUMNS if name in names), None)
    return ["text" if name == chosen else name for name in names]


def _record(line: int, names: list[str], cells: list[str], separator: str) -> Value | Unreadable:
    if not "".join(cells[len(names) :]).strip(BLANK):
        return Value(
            line, dict.fromkeys(names, "") | {name: cell.strip() for name, cell in zip(names, cells, strict=False)}
        )
    if len(names) == 1:
        return Value(line, {"text": f"{separator} ".join(cells)})
    return Unreadable(line, f"it has more cells than the header; put quotes around a text that holds {separator!r}")
