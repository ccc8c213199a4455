"""Tells a table of data from one that only lays out a page, as those in mail do."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from stillhouse.importing.readers.grid import Cell, tabled
from stillhouse.text.blocks import Block, Heading, ListItem, Page, Table

MOST_BLOCKS_IN_A_VALUE = 4
MOST_HEADER_ROWS = 4


class Box(NamedTuple):
    """A cell, with all that is in it."""

    blocks: list[Block]
    columns: int
    rows: int
    is_header: bool


Row = Sequence[Box]


def laid_out(rows: Sequence[Row], *, is_for_layout: bool) -> Iterator[Block]:
    """Even in a layout, values that stand side by side stay in one row. Raises ValueError."""
    wide = [row for row in rows if _is_wide(row)]
    has_headers = not is_for_layout and any(box.is_header and box.blocks for row in rows for box in row)
    is_regular = len(wide) > 1 and sum(map(_holds_values, wide)) > len(wide) / 2
    frames_content = any(not _holds_values(row) for row in rows if not _is_wide(row))
    if wide and (has_headers or (is_regular and not frames_content)):
        yield from _table(rows, is_for_layout=is_for_layout)
        return
    for are_values, run in groupby(rows, lambda row: _is_wide(row) and _holds_values(row)):
        if are_values:
            yield from _table(list(run), is_for_layout=is_for_layout)
        else:
            yield from (block for row in run for box in row for block in box.blocks)


def text_of(blocks: Sequence[Block]) -> str:
    """For a place that holds only text, such as a cell or a heading."""
    return "\n".join(map(_text, blocks))


def _text(block: Block) -> str:
    match block:
        case Table():
            return ";\n".join(" | ".join(row) for row in [block.header, *block.rows] if row)
        case ListItem():
            return f"{block.marker} {block.text}"
        case Page():
            return ""
    return block.text


def _is_wide(row: Row) -> bool:
    return sum(bool(box.blocks) for box in row) > 1


def _holds_values(row: Row) -> bool:
    return not any(
        len(box.blocks) > MOST_BLOCKS_IN_A_VALUE or any(isinstance(it, Heading | Table) for it in box.blocks)
        for box in row
    )


def _table(rows: Sequence[Row], *, is_for_layout: bool) -> Iterator[Block]:
    # Authors give a cell far more columns than there are, to be sure that it spans them all.
    width = max(sum(box.columns for box in row) for row in rows if len(row) > 1)
    cells = [[Cell(text_of(it.blocks), min(it.columns, width), it.rows, it.is_header) for it in row] for row in rows]
    first = [cell for cell in cells[[*map(_is_wide, rows)].index(True)] if cell.text]
    marked = sum(all(cell.is_header or not cell.text for cell in row) for row in cells)
    if marked == len(cells) or marked > max(len(cells) / 2, MOST_HEADER_ROWS):  # Only to make them bold.
        cells = [[cell._replace(is_header=False) for cell in row] for row in cells]
    is_a_form = is_for_layout or _is_labelled(first, width)
    yield from tabled(cells, may_have_a_header=all(cell.is_header for cell in first) or not is_a_form)


def _is_labelled(row: Sequence[Cell], width: int) -> bool:
    """Whether the first row is already a label and its value, as on a form, and so names no columns."""
    label, value, *_ = row
    return label.text.endswith(":") or (width == 2 and (label.is_header or any(map(str.isdigit, value.text))))
