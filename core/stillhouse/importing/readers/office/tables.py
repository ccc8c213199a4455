"""A table as office files hold it: on a grid, with a covered cell under each that spans rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stillhouse.importing.readers.grid import Cell, tabled
from stillhouse.importing.readers.office.elements import Element
from stillhouse.importing.readers.office.lines import flat
from stillhouse.importing.readers.office.package import Package
from stillhouse.text.blocks import Block


class Slot(NamedTuple):
    element: Element
    start: int
    """The line of the grid on its left, from 0."""
    columns: int
    is_covered: bool
    is_header: bool


@dataclass(slots=True)
class _Box:
    start: int
    end: int
    blocks: list[Block]
    is_header: bool
    top: int
    rows: int = 1


def table(package: Package, slots: Iterable[Iterable[Slot]], read: Callable[[Element], list[Block]]) -> list[Block]:
    rows = list(_boxes(package, slots, read))
    boxes = [box for top, row in enumerate(rows) for box in row if box.top == top]
    column_at = _columns(boxes)
    width = max(column_at.values(), default=0)
    if width <= 1:  # It is only a frame, so its headings, lists and tables stay what they are.
        return [block for box in boxes for block in box.blocks]
    package.spend(width * len(rows) - sum(map(len, rows)), "table cells")
    has_body = not all(box.is_header for box in boxes)

    def cells(top: int) -> Iterator[Cell]:
        column = 0
        for box in rows[top]:
            yield from [Cell("")] * (column_at[box.start] - column)
            column = column_at[box.end]
            if box.top == top:
                cell = Cell(flat(box.blocks), column - column_at[box.start], box.rows, box.is_header and has_body)
                package.spend(len(cell.text) * cell.columns * cell.rows, "characters in tables and list numbers")
                yield cell

    return list(tabled(list(cells(top)) for top in range(len(rows))))


def _boxes(
    package: Package, slots: Iterable[Iterable[Slot]], read: Callable[[Element], list[Block]]
) -> Iterator[list[_Box]]:
    """A box that spans rows is in each of them."""
    above: dict[int, _Box] = {}
    for top, listed in enumerate(slots):
        row: list[_Box] = []
        for slot in listed:
            package.spend(1, "table cells")
            if row and slot.start < row[-1].end and slot.is_covered:
                continue
            start = max(slot.start, row[-1].end if row else 0)
            if slot.is_covered and start in above:
                above[start].rows += 1
                row.append(above[start])
            else:
                row.append(_Box(start, start + max(1, slot.columns), read(slot.element), slot.is_header, top))
        yield row
        above = {box.start: box for box in row}


def _columns(boxes: list[_Box]) -> dict[int, int]:
    """For each line of the grid, how many columns a person sees to its left.

    Where the borders of two rows are a hair apart, the grid has a column between them, which holds nothing.
    """
    starts = defaultdict(set)
    for box in boxes:
        starts[box.end].add(box.start)
    column_at: dict[int, int] = {}
    column = 0
    for line in sorted({*starts, *(box.start for box in boxes)}):
        column = max([column, *(column_at[start] + 1 for start in starts[line])])
        column_at[line] = column
    return column_at
