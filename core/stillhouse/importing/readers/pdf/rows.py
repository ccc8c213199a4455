"""A table's lines made into its rows, with each wrapped cell whole."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stillhouse.importing.readers.grid import Cell
from stillhouse.importing.readers.pdf.lines import is_full, joined, runs_on
from stillhouse.importing.readers.pdf.shapes import Line

MOST_LINES_OF_HEADER = 6
WIDEST_LEADING_IN_A_CELL = 1.6

_FIGURE = re.compile(r"\W{0,4}\d[\d\W]*[a-zA-Z]?|[-–—]")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d{2,4})?\W?")


class Entry(NamedTuple):
    """What one line holds of a cell."""

    phrase: Line
    text: str
    columns: int = 1


Entries = dict[int, Entry]
"""Those of a line, by the first column of each."""


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def is_amount(text: str) -> bool:
    """A year may head a column, but no other figure does."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def lines_of_header(lines: Sequence[Entries]) -> int:
    """Those before the first amount. It is 0 if that does not tell."""
    for at, line in enumerate(lines[: MOST_LINES_OF_HEADER + 1]):
        if any(column and is_amount(entry.text) for column, entry in line.items()):
            return at
    return 0


def rows_of(lines: Sequence[Entries], width: int, rules: Sequence[float] = ()) -> list[list[Cell]]:
    """`rules` are the heights of those that run across the table, in order."""
    firsts = [next(iter(line.values())).phrase for line in lines]
    leadings = [(line.base - last.base) / line.size for last, line in pairwise(firsts)]
    is_ruled = [bisect(rules, last.base) != bisect(rules, line.base) for last, line in pairwise(firsts)]
    rules_part_rows = sum(is_ruled) > max(2, len(lines) / 5)
    header = lines_of_header(lines)
    in_body = sorted(leadings[header:]) or [0]
    between_rows = in_body[len(in_body) * 9 // 10]
    widths = [
        max((it[column].phrase.width for it in lines if column in it and it[column].columns == 1), default=0)
        for column in range(width)
    ]

    rows = [[lines[0]]]
    for at, line in enumerate(lines[1:]):
        above = {column: entry for last in rows[-1] for column, entry in last.items()}
        leading = leadings[at]
        if is_ruled[at] or _cannot_share_a_row(above, line):
            goes_on = False
        elif leading < 0.8:  # The cells are centred, so that their lines fall between each other.
            goes_on = True
        elif at + 1 < header:
            goes_on = leading < WIDEST_LEADING_IN_A_CELL and line.keys() != {0} and min(len(line), len(above)) < width
        elif at + 1 == header and 0 in line and len(above) > 1:
            goes_on = False
        elif rules_part_rows:
            goes_on = len(line) < width or runs_on("", line[0].text)
        else:
            leads_the_next = 0 not in line and leadings[at + 1 : at + 2] < [0.9 * leading] and at + 2 < len(lines)
            is_near = leading < WIDEST_LEADING_IN_A_CELL and not leads_the_next
            goes_on = is_near and _is_wrapped(above, line, widths, is_tight=leading < 0.88 * between_rows)
        if goes_on:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_cells(row, width) for row in rows]


def _cannot_share_a_row(above: Entries, line: Entries) -> bool:
    has_span = any(entry.columns > 1 for entry in (*above.values(), *line.values()))
    return has_span or any(is_figure(above[at].text) and is_figure(line[at].text) for at in above.keys() & line.keys())


def _is_wrapped(above: Entries, line: Entries, widths: Sequence[float], *, is_tight: bool) -> bool:
    """`is_tight` if it is nearer to the line above than rows are to each other."""
    stacked = above.keys() & line.keys()
    if not all(is_full(above[at].phrase, line[at].phrase, widths[at]) for at in stacked):
        return False
    is_lower = all(runs_on("", line[at].text) for at in stacked)
    if is_tight:
        return is_lower or line.keys() != above.keys()
    if any(is_figure(line[at].text) for at in stacked):
        return False
    ends_cells = line.keys() < above.keys() and (is_lower or 0 not in line)
    begins_cells = above.keys() < line.keys() and is_lower
    return ends_cells or begins_cells or (is_lower and len(line) == 1 == len(stacked))


def _cells(row: list[Entries], width: int) -> list[Cell]:
    cells: list[Cell] = []
    column = 0
    while column < width:
        entries = [line[column] for line in row if column in line]
        cells.append(Cell(joined([entry.text for entry in entries]), entries[0].columns if entries else 1))
        column += cells[-1].columns
    return cells
