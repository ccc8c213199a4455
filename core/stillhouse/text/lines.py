"""A document as the lines in which it is stored. Each line's kind is kept beside it, so no text can pass for markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from stillhouse.text.blocks import Block, Heading, ListItem, Page, Paragraph, Table
from stillhouse.text.clean import well_formed
from stillhouse.text.sentences import divide

LONGEST_HEADING = 200
LONGEST_LINE = 500_000

_BETWEEN_CELLS = re.compile(r"(?<!\\)\|")
_HEADING = re.compile(r"\s*(#*)\s*(.*)")


class Kind(StrEnum):
    HEADING = "h"
    PARAGRAPH = "p"
    ITEM = "i"
    MORE = "+"
    """It goes on with the paragraph or the item before it."""
    HEADER = "t"
    FIRST_ROW = "f"
    """Of a table that has no header."""
    ROW = "r"
    PAGE = "g"


class Place(NamedTuple):
    """What a line stands under."""

    headings: tuple[tuple[int, str], ...] = ()
    """Each with its level."""
    page: int | None = None
    header: str = ""

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(title for _, title in self.headings)


class Line(NamedTuple):
    kind: Kind
    text: str
    place: Place

    @property
    def meaning(self) -> tuple[str, tuple[tuple[int, str], ...], str]:
        """The same words say something else under another heading, but not on another page."""
        return self.text, self.place.headings, self.place.header


TOP = Place()


def lines_of(blocks: Iterable[Block]) -> list[Line]:
    return list(placed(pair for block in blocks for pair in _written(block)))


def placed(lines: Iterable[tuple[Kind, str]], place: Place = TOP) -> Iterator[Line]:
    for kind, text in lines:
        if place.header and kind is not Kind.ROW:
            place = place._replace(header="")
        if kind is Kind.HEADING:
            heading = heading_in(text)
            above = tuple(it for it in place.headings if it[0] < heading.level)
            yield Line(kind, text, place._replace(headings=above))
            place = place._replace(headings=(*above, (heading.level, heading.text[:LONGEST_HEADING])))
            continue
        if kind is Kind.PAGE:
            place = place._replace(page=_page_in(text).number)
        yield Line(kind, text, place)
        if kind is Kind.HEADER:
            place = place._replace(header=text.strip())


def blocks_of(lines: Iterable[tuple[Kind, str]]) -> list[Block]:
    """The reverse of `lines_of`."""
    blocks: list[Block] = []
    for kind, text in lines:
        last = blocks[-1] if blocks else None
        if kind is Kind.MORE and isinstance(last, Paragraph | ListItem):
            last.text += f"\n{text}"
        elif kind is Kind.ROW and isinstance(last, Table):
            last.rows.append(cells_in(text))
        else:
            blocks.append(_begun_by(kind, text))
    return blocks


def joined(lines: Iterable[Line]) -> str:
    texts: list[str] = []
    is_in_a_list = False
    for kind, text, _ in lines:
        is_close = kind is Kind.ROW or kind is Kind.MORE or (kind is Kind.ITEM and is_in_a_list)
        texts += ("\n" if is_close else "\n\n", text)
        is_in_a_list = kind is Kind.ITEM or (kind is Kind.MORE and is_in_a_list)
    return "".join(texts[1:])


def as_text(blocks: Iterable[Block]) -> str:
    """As Markdown."""
    lines = []
    for line in lines_of(blocks):
        lines.append(line)
        if line.kind is Kind.HEADER:
            lines.append(line._replace(kind=Kind.ROW, text=row_of(["---"] * len(cells_in(line.text)))))
    return joined(lines)


def row_of(cells: Sequence[str]) -> str:
    escaped = (cell.replace("|", "\\|") for cell in cells) if "|" in "".join(cells) else cells
    return " ".join(f"| {' | '.join(escaped)} |".split())


def cells_in(row: str) -> list[str]:
    return [row[start:end].strip().replace("\\|", "|") for start, end in cell_spans(row)]


def cell_spans(row: str) -> list[tuple[int, int]]:
    """Markdown lets the outer bars be left out."""
    bars = [-1, *(bar.start() for bar in _BETWEEN_CELLS.finditer(row)), len(row)]
    spans = [(bar + 1, following) for bar, following in pairwise(bars)]
    return [span for number, span in enumerate(spans) if 0 < number < len(spans) - 1 or row[slice(*span)].strip()]


def heading_in(text: str) -> Heading:
    match = _HEADING.match(text)
    assert match
    title = match[2].strip()
    unclosed = title.rstrip("#")
    return Heading(len(match[1]) or 1, unclosed.strip() if unclosed.endswith(" ") else title)


def _page_in(text: str) -> Page:
    return Page(int("".join(filter(str.isdecimal, text)) or 0))


def _begun_by(kind: Kind, text: str) -> Block:
    match kind:
        case Kind.HEADING:
            return heading_in(text)
        case Kind.PAGE:
            return _page_in(text)
        case Kind.HEADER:
            return Table(cells_in(text), [])
        case Kind.FIRST_ROW | Kind.ROW:
            return Table([], [cells_in(text)])
        case Kind.ITEM:
            marker, *rest = text.split(maxsplit=1)
            return ListItem(marker, "".join(rest), len(text[: text.index(marker)].expandtabs(2)) // 2)
    return Paragraph(text)


def _written(block: Block) -> Iterator[tuple[Kind, str]]:
    match block:
        case Heading() if block.text.strip():
            yield from _prose(Kind.HEADING, f"{'#' * max(1, min(block.level, 9))} {' '.join(block.text.split())}")
        case Paragraph():
            yield from _prose(Kind.PARAGRAPH, block.text)
        case ListItem() if block.text.strip() or any(map(str.isalnum, block.marker)):
            yield from _prose(Kind.ITEM, f"{'  ' * min(block.depth, 20)}{block.marker} {block.text.lstrip()}")
        case Page():
            yield Kind.PAGE, f"[Page {block.number}]"
        case Table():
            has_a_header = any(map(str.strip, block.header))
            rows = [block.header] * has_a_header + [row for row in block.rows if "".join(row).strip()]
            kind = Kind.HEADER if has_a_header else Kind.FIRST_ROW
            for row in rows:
                text = well_formed(row_of(row))
                yield from _prose(Kind.PARAGRAPH, text) if len(text) > LONGEST_LINE else [(kind, text)]
                kind = Kind.ROW


def _prose(kind: Kind, text: str) -> Iterator[tuple[Kind, str]]:
    for line in well_formed(text).splitlines():
        if not line.strip():
            kind = Kind.PARAGRAPH
        for part in filter(str.strip, divide(line, LONGEST_LINE) if len(line) > LONGEST_LINE else [line]):
            yield kind, part.rstrip()
            kind = Kind.MORE
