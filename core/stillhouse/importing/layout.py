"""Finds the tables, titles and notes in a sheet or a CSV file, where only their places tell them apart."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from stillhouse.importing.headers import (
    ROWS_JUDGED,
    Row,
    column_names,
    could_be_names,
    goes_on,
    header_depth,
    kind_of,
    stands_over,
)
from stillhouse.text.blocks import Paragraph, Table

MOST_TITLE_ROWS = 30
MOST_SIDE_BY_SIDE = 20


class Part(NamedTuple):
    """A table with what is written around it, as the numbers of their rows."""

    above: list[int]
    header: list[int]
    body: list[int]


def blocks_in(rows: Sequence[Row]) -> Iterator[Paragraph | Table]:
    """An empty row is an empty list."""
    for part in parts_of(rows):
        yield from (Paragraph(_as_text(rows[at])) for at in part.above)
        if part.header or part.body:
            yield from _tables([rows[at] for at in part.header], [rows[at] for at in part.body])


def parts_of(rows: Sequence[Row]) -> Iterator[Part]:
    """An empty row ends a table only if a header follows it, or nothing but notes."""
    gaps = [-1, *(at for at, row in enumerate(rows) if not row), len(rows)]
    table: list[int] = []
    notes: list[int] = []
    width = 0
    for run in (range(start + 1, stop) for start, stop in pairwise(gaps) if stop > start + 1):
        lone = next((count for count, at in enumerate(run) if not _is_a_note(rows[at])), len(run))
        notes += run[:lone]
        first = [rows[at] for at in run[lone : lone + 2]]
        if not first:
            continue
        if width and _begins_anew(first, rows[table[-1]], width, is_titled=bool(notes)):
            yield _part(rows, table, is_alone=False)
            table = []
            width = 0
        table += [*notes, *run[lone:]]
        notes = []
        width = max(width, *map(_extent, first))
    if table:
        yield _part(rows, table, is_alone=True)
    if notes:
        yield Part(notes, [], []) if table else _column(rows, notes)


def _begins_anew(first: list[Row], last: Row, width: int, *, is_titled: bool) -> bool:
    head = first[0]
    is_another_shape = _extent(head) > width or (is_titled and _extent(head) < width)
    if len(first) == 1:
        return _extent(head) > width and could_be_names(head)
    return stands_over(head, last) or stands_over(head, first[1]) or (is_another_shape and could_be_names(head))


def _part(rows: Sequence[Row], numbers: list[int], *, is_alone: bool) -> Part:
    start = _start([rows[at] for at in numbers[:MOST_TITLE_ROWS]])
    rest = numbers[start:]
    if len(rest) == 1 and not is_alone:
        return Part(numbers, [], [])
    if _extent(rows[rest[0]]) == 1 and all(_extent(rows[at]) == 1 for at in rest):
        return _column(rows, numbers)
    depth = min(header_depth([rows[at] for at in rest[:ROWS_JUDGED]]), len(rest) - 1)
    return Part(numbers[:start], rest[:depth], rest[depth:])


def _column(rows: Sequence[Row], numbers: list[int]) -> Part:
    """Cells one below another are a list if a short name heads them, and else lines of text."""
    start = next((count for count, (at, then) in enumerate(pairwise(numbers)) if then == at + 1), 0)
    name = _as_text(rows[numbers[start]])
    columns = {row.index(max(row)) for row in map(rows.__getitem__, numbers[start:])}
    if len(numbers) == 1 or len(columns) > 1 or len(name.split()) > 3:
        return Part(numbers, [], [])
    body = start + could_be_names([name])
    return Part(numbers[:start], numbers[start:body], numbers[body:])


def _start(rows: list[Row]) -> int:
    """The first row that is no title. A title may have a few cells, such as an account and its number."""
    filled = [len(row) - row.count("") for row in rows]
    fullest = filled.index(max(filled))
    for at, row in enumerate(rows[:-1]):
        if _is_a_note(row):
            continue
        has_gaps = "" in row[: _extent(row)] or len(set(row)) < filled[at]
        if has_gaps and at + 2 < len(rows) and goes_on(rows[at:]):
            return at
        if not (at < fullest < len(rows) - 1 and _is_a_title(row, *rows[fullest : fullest + 2])):
            return at
    return len(rows) - 1


def _is_a_title(row: Row, header: Row, below: Row) -> bool:
    filled = len(set(row) - {""})
    is_short = filled * 2 <= _extent(header) and stands_over(header, below)
    has_digits = any(map(str.isdigit, "".join(row))) and _extent(row) < _extent(header)
    return could_be_names(header) and (is_short or has_digits)


def _is_a_note(row: Row) -> bool:
    return len(row) - row.count("") == 1 and kind_of(max(row)) != "figure"


def _extent(row: Row) -> int:
    return next((at + 1 for at in reversed(range(len(row))) if row[at]), 0)


def _as_text(row: Row) -> str:
    """Words that span several places are said once."""
    cells = (cell for before, cell in pairwise(["", *row]) if cell != before or kind_of(cell) != "words")
    return " ".join(filter(None, cells))


def _tables(header: list[Row], body: list[Row]) -> Iterator[Table]:
    """Without the empty columns. One of those may stand between two tables, which then differ in length."""
    names = column_names(header)
    width = max(len(names), *map(len, body), 0)
    unnamed = {at for at in range(width) if at >= len(names) or not names[at]}
    for row in body:
        if not unnamed:
            yield Table(names, body)
            return
        unnamed -= {at for at, cell in enumerate(row) if cell}
    groups: list[list[int]] = []
    for start, stop in pairwise([-1, *sorted(unnamed), width]):
        columns = list(range(start + 1, stop))
        if groups and not (header and len(groups) < MOST_SIDE_BY_SIDE and _stand_apart(groups[-1], columns, body)):
            groups[-1] += columns
        elif columns:
            groups.append(columns)
    for columns in groups:
        picked = ([row[at] for at in columns[: bisect_left(columns, len(row))]] for row in body)
        own = [names[at] for at in columns if at < len(names)]
        yield Table(own if any(own) else [], list(filter(any, picked)))


def _stand_apart(left: list[int], right: list[int], body: list[Row]) -> bool:
    """The one at the right must have labels of its own. Figures alone belong to the labels at the left."""
    if len(left) < 2 or len(right) < 2 or kind_of("".join(body[0][right[0] : right[0] + 1])) != "words":
        return False
    return any(body[-1][left[0] : left[-1] + 1]) != any(body[-1][right[0] : right[-1] + 1])
