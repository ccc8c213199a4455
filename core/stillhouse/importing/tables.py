"""Splits a CSV file into rows of cells, however it was saved."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from stillhouse.importing.files import File
from stillhouse.importing.headers import Row
from stillhouse.importing.lines import BLANK, MAX_RECORD_CHARACTERS

SEPARATORS = "\t;|,"
"""The first wins a tie, since a comma is also found in figures and in prose."""
NO_SEPARATOR = "\x1f"
CHARACTERS_JUDGED = 20_000

_NOTHING = f"{BLANK}`"  # A table that was copied from a chat ends in a fence.
_NAMED = re.compile(r'(?i)"?sep=([,;|:\t])"?[,;]*\s*')
_QUOTED = re.compile(r'"(?<![^,;|\s]")(?:[^"]++|"")*+"?')


def separator_of(file: File) -> str:
    """The one that splits the most lines alike."""
    with file.open_text() as text:
        start = text.read(CHARACTERS_JUDGED)
    named = _NAMED.match(start)
    if named:
        return named[1]
    lines = [line for line in _QUOTED.sub("x", start).split("\n")[:100] if line.strip()]
    scores = {separator: _score(separator, lines) for separator in SEPARATORS}
    best = "\t" if file.ending == ".tsv" and scores["\t"] else max(SEPARATORS, key=scores.__getitem__)
    return best if scores[best] else NO_SEPARATOR


def _score(separator: str, lines: list[str]) -> int:
    counts = Counter(line.count(separator) for line in lines if separator in line)
    if not counts:
        return 0
    [(count, alike)] = counts.most_common(1)
    unlike_prose = re.compile(r"\t" if separator == "\t" else rf"[{separator}](?! )(?!(?<=\d,)\d)")
    bare = sum(bool(unlike_prose.search(line)) for line in lines)
    is_regular = separator in lines[0] or (count > 1 and alike > max(1, len(lines) / 2))
    return alike + bare if is_regular or bare * 4 > len(lines) or bare > alike / 2 > 0.5 else 0


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row, bool]]:
    """Each row with its last line, and whether its quotation marks are in order. An empty row has no cells.

    A stray mark leaves it in doubt where a row ends, so each of the lines that it took in is then a row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    taken: list[str] = []
    number = 0

    def noted(line: str) -> str:
        taken.append(line)
        return "" if not number and _NAMED.fullmatch(line) else line

    rest = map(noted, lines)
    while True:
        try:
            for cells in csv.reader(chain(taken[:], rest), delimiter=separator, strict=True, skipinitialspace=True):
                number += len(taken)
                taken.clear()
                yield number, _stripped(cells), True
        except csv.Error:
            # The last of several lines may only have opened a cell of its own.
            count = max(1, len(taken) - 1)
            for line in taken[:count]:
                number += 1
                yield number, _stripped(_loosely(line, separator)), False
            del taken[:count]
        else:
            return


def _loosely(line: str, separator: str) -> Row:
    """Marks are kept as they were written, unless they enclose a whole cell."""
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *[{separator}]|([^{separator}]*)[{separator}]')
    return [quoted.replace('""', '"') or bare for quoted, bare in cell.findall(line.rstrip("\n") + separator)]


def _stripped(cells: Row) -> Row:
    row = list(map(str.strip, cells))
    return row if row and (row[0].strip(_NOTHING) or any(row[1:])) else []
