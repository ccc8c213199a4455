"""Cells as a format lays them out, made into a table in which every value has its row and its column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from stillhouse.text.blocks import Block, Paragraph, Table

MAX_COLUMNS = 20_000
MAX_CELLS = 5_000_000


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    is_header: bool = False
    """Only where the format says so."""


def tabled(rows: Iterable[Sequence[Cell]]) -> Iterator[Block]:
    """As in HTML, a row lists no cell for a place that one above it spans. Raises ValueError."""
    grid = [row for row in _spread(rows) if any(cell.text.strip() for cell in row)]
    while grid and grid[0][0].columns >= max(map(len, grid[:10])):  # A title, or a box around some text.
        yield Paragraph(grid.pop(0)[0].text)
    if grid:
        depth = min(_header_depth(grid), len(grid) - 1)
        width = max(map(len, grid[:depth]), default=0)
        names = [
            dict.fromkeys(row[column].text for row in grid[:depth] if column < len(row)) for column in range(width)
        ]
        yield Table([" / ".join(filter(None, it)) for it in names], [[it.text for it in row] for row in grid[depth:]])


def _header_depth(grid: Sequence[Sequence[Cell]]) -> int:
    marked = sum(1 for _ in takewhile(lambda row: all(it.is_header or not it.text for it in row), grid))
    return marked or 1 + any(cell.columns > 1 for cell in grid[0])


def _spread(rows: Iterable[Sequence[Cell]]) -> Iterator[list[Cell]]:
    above: list[Cell] = []
    cells = 0
    for listed in rows:
        row: list[Cell] = []
        for cell in listed:
            while len(row) < len(above) and above[len(row)].rows > 1:
                row.append(_continued(above[len(row)]))
            row += [cell] * max(1, min(cell.columns, MAX_COLUMNS))
            if len(row) > MAX_COLUMNS:
                raise ValueError(f"has a table of over {MAX_COLUMNS:,} columns; split it")
        row += [_continued(cell) if cell.rows > 1 else Cell("") for cell in above[len(row) :]]
        cells += len(row)
        if cells > MAX_CELLS:
            raise ValueError(f"has a table of over {MAX_CELLS:,} cells; split it")
        yield row
        above = row


def _continued(cell: Cell) -> Cell:
    return cell._replace(rows=cell.rows - 1)
