"""What a tagged PDF says of its text: which is a heading, and which lies in a table's cell."""

import re
from collections import defaultdict
from ctypes import create_string_buffer

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.readers.grid import Cell
from stillhouse.importing.readers.pdf.lines import cell_text
from stillhouse.importing.readers.pdf.shapes import Grid, Span, Tag, Word, around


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
        cells: dict[tuple[int, int], list[Word]] = defaultdict(list)
        for word in sorted(inside, key=lambda it: it.base):
            cells[word.tag.row, word.tag.column].append(word)
        rows = list(dict.fromkeys(row for row, _ in cells))
        boxes = {
            column: around(word.box(word.turn) for row in rows for word in cells.get((row, column), []))
            for column in {column for _, column in cells}
        }
        columns = sorted(boxes, key=boxes.__getitem__)
        if (
            len(columns) < 2
            or len({word.tag.columns for word in inside}) > 1
            or len(rows) * len(columns) > 9 * len(cells)
        ):
            kept += inside
            continue
        texts = [[Cell(cell_text(cells.get((row, column), []))) for column in columns] for row in rows]
        is_bold = all(word.is_bold for word in inside if word.tag.row == rows[0])
        grid = Grid([Span(boxes[it].left, boxes[it].right) for it in columns], texts, is_bold)
        kept.append(Word.for_table(grid, around(boxes.values()), inside[0].size, inside[0].turn))
    return kept
