"""Cells as a format lays them out, made into a table in which every value has its row and its column."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from stillhouse.importing.headers import MOST_HEADER_ROWS, column_names, header_depth
from stillhouse.text.blocks import Block, Paragraph, Table

MAX_COLUMNS = 20_000
MAX_CELLS = 5_000_000
MAX_CHARACTERS = 50_000_000


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    is_header: bool = False
    """Only where the format says so."""


def tabled(rows: Iterable[Sequence[Cell]], *, may_have_a_header: bool = True) -> Iterator[Block]:
    """As in HTML, a row lists no cell for a place that one above it spans. Raises ValueError."""
    grid = [row for row in _spread(rows) if any(cell.text.strip() for cell in row)]
    width = max(map(len, grid), default=0)
    is_a_list = width == 1 and len(grid) > 1 and grid[0][0].is_header
    # A title, or a box around some text.
    titles = list(takewhile(lambda row: row[0].columns >= width and not is_a_list, grid))
    yield from (Paragraph(row[0].text) for row in titles if row[0].rows <= 1 or row is titles[-1])
    body = grid[len(titles) :]
    if body:
        texts = [[cell.text for cell in row] for row in body]
        marked = len(list(takewhile(lambda row: all(it.is_header or not it.text for it in row), body)))
        has_labels = all(row[0].is_header for row in body) and not marked
        is_marked = 0 < marked <= MOST_HEADER_ROWS and marked < len(body)
        depth = marked if is_marked else 0 if has_labels else min(header_depth(texts), len(body) - 1)
        depth *= may_have_a_header
        yield Table(column_names(texts[:depth]), texts[depth:])


def require_room(*, columns: int = 0, cells: int = 0, characters: int = 0) -> None:
    """Raises ValueError."""
    sizes = (("columns", columns, MAX_COLUMNS), ("cells", cells, MAX_CELLS), ("characters", characters, MAX_CHARACTERS))
    for name, size, most in sizes:
        if size > most:
            raise ValueError(f"has a table of over {most:,} {name}; split it")


def _spread(rows: Iterable[Sequence[Cell]]) -> Iterator[list[Cell]]:
    above: list[Cell] = []
    cells = characters = 0
    for listed in rows:
        row: list[Cell] = []
        for cell in listed:
            while len(row) < len(above) and above[len(row)].rows > 1:
                row.append(_continued(above[len(row)]))
            if len(row) + cell.columns > MAX_COLUMNS:
                require_room(columns=len(row) + cell.columns)
            row += [cell] * max(1, cell.columns)
        row += [_continued(cell) if cell.rows > 1 else Cell("") for cell in above[len(row) :]]
        cells += len(row)
        characters += sum(len(cell.text) for cell in row)
        require_room(cells=cells, characters=characters)
        yield row
        above = row


def _continued(cell: Cell) -> Cell:
    return cell._replace(rows=cell.rows - 1)
