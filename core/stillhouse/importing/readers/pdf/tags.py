"""What a tagged PDF says of its text: which is a heading, and which lies in a table's cell."""

import re
from collections import defaultdict
from ctypes import create_string_buffer

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.readers.grid import Cell
from stillhouse.importing.readers.pdf.lines import cell_text
from stillhouse.importing.readers.pdf.shapes import Grid, Span, Tag, Word, around
from stillhouse.importing.readers.pdf.tables import MOST_COLUMNS


def tags_on(page: pdfium.PdfPage) -> dict[int, Tag]:
    """By the number of each piece of marked content."""
    tags = {}
    tree = raw.FPDF_StructTree_GetForPage(page)
    roots = range(raw.FPDF_StructTree_CountChildren(tree))
    waiting = [(raw.FPDF_StructTree_GetChildAtIndex(tree, at), Tag()) for at in roots]
    visited = set()
    while waiting:
        element, tag = waiting.pop()
        if not element or bytes(element) in visited:
            continue
        visited.add(bytes(element))
        buffer = create_string_buffer(16)
        raw.FPDF_StructElement_GetType(element, buffer, len(buffer))
        name = buffer.raw.replace(b"\0", b"")
        children = raw.FPDF_StructElement_CountChildren(element)
        if re.fullmatch(rb"H[1-6]", name):
            tag = tag._replace(level=int(name[1:]))
        elif name == b"Table":
            tag = Tag(table=len(visited))
        for at in range(children):
            inner = tag._replace(row=len(visited), column=at, columns=children) if name == b"TR" else tag
            waiting.append((raw.FPDF_StructElement_GetChildAtIndex(element, at), inner))
            tags[raw.FPDF_StructElement_GetChildMarkedContentID(element, at)] = inner
    raw.FPDF_StructTree_Close(tree)
    tags.pop(-1, None)
    return tags


def with_tagged_tables(words: list[Word]) -> list[Word]:
    """The words of each table give way to one that stands for it. A table with spans is left to be told by its look."""
    tables: dict[int, list[Word]] = defaultdict(list)
    for word in words:
        tables[word.tag.table if word.tag.row else 0].append(word)
    kept = tables.pop(0, [])
    for inside in tables.values():
        grid = _grid(inside)
        first = inside[0]
        kept += (
            [Word.for_table(grid, around(it.box(it.turn) for it in inside), first.size, first.turn)] if grid else inside
        )
    return kept


def _grid(words: list[Word]) -> Grid | None:
    """A browser tags no empty cell, so the cells of a short row are placed by where they lie."""
    width = max(word.tag.columns for word in words)
    rows: dict[int, dict[int, list[Word]]] = defaultdict(lambda: defaultdict(list))
    in_columns: dict[int, list[Word]] = defaultdict(list)
    for word in sorted(words, key=lambda it: it.base):
        rows[word.tag.row][word.tag.column].append(word)
        if word.tag.columns == width:
            in_columns[word.tag.column].append(word)
    columns = sorted(map(_span, in_columns.values()))
    top = [word for cell in next(iter(rows.values())).values() for word in cell]
    has_spans = top[0].tag.columns < width - 1
    if has_spans or not 2 <= len(columns) <= MOST_COLUMNS:
        return None
    cells = []
    for row in rows.values():
        placed = {_span(cell).nearest(columns): cell for cell in row.values()}
        if len(placed) < len(row) or any(
            sum(_span(cell).overlap(it) > 0 for it in columns) != 1 for cell in row.values()
        ):
            return None
        cells.append([Cell(cell_text(placed.get(at, []))) for at in range(len(columns))])
    return Grid(columns, cells, all(word.is_bold for word in top))


def _span(words: list[Word]) -> Span:
    return Span(min(word.left for word in words), max(word.right for word in words))
