"""What only all the pages can tell: running headers, tables that carry on, headings, and which hyphens are real."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf

from stillhouse.importing.readers.grid import Cell, tabled
from stillhouse.importing.readers.pdf.lines import BROKEN, is_right_to_left, joined, runs_on
from stillhouse.importing.readers.pdf.rows import is_amount
from stillhouse.importing.readers.pdf.shapes import Grid, Part, Passage, Sheet, texts_of
from stillhouse.text.blocks import Block, Heading, ListItem, Page, Paragraph, Table

LONGEST_HEADING = 160
DEEPEST_HEADING = 6
LONGEST_PAUSE = 4
"""In pages. Left and right pages may have different headers, and a chapter's first page none."""

_PAGE_NUMBER = re.compile(r"(?i)(?:^|\b(?:page|seite|p\.) |[-–|] | (?=\d+(?:$| ?/| of )))(\d{1,3})(?![.,]?\d)")

# Halves that keep their hyphen, for when the document does not show how it spells the word.
_FIRST_HALVES = re.compile(r"self|well|non|half|cross|long|short|full|high|low|third|\w{3,5}(?<=[nrfx])ty|.")
_SECOND_HALVES = re.compile(r"based|related|specific|free|known|term|time|owned|up|off|old|year|party|.")
_ENDINGS = ("ed", "en", "er", "es", "ing", "ly", "ness")

Outline = dict[tuple[int, str], int]
"""The level of each bookmark, by its page's number and the letters of its title."""


def letters_of(title: str) -> str:
    return "".join(filter(str.isalnum, title)).casefold()


def blocks_of(sheets: Sequence[Sheet], outline: Outline) -> Iterator[Block]:
    _drop_repeats(sheets)
    for last, sheet in pairwise(sheets):
        match last.body[-1:], sheet.body[:1]:
            case [Grid() as before], [Grid() as grid]:
                _carry_on(before, grid)
            case [Passage() as before], [Passage() as passage]:
                _take_rest_of_word(before, passage)
    spelling = Spelling(" ".join(text for sheet in sheets for text in sheet.texts))
    levels = _levels([part for sheet in sheets for part in sheet.head + sheet.body if isinstance(part, Passage)])
    for number, sheet in enumerate(sheets, 1):
        yield Page(number)
        for part in sheet.head + sheet.body + sheet.foot:
            if isinstance(part, Grid):
                yield from _table([[it._replace(text=spelling.mended(it.text)) for it in row] for row in part.rows])
            elif part.text:
                text = spelling.mended(part.text)
                title = " ".join(f"{part.marker} {text}".split())
                letters = letters_of(title) if len(title) <= LONGEST_HEADING else ""
                by_size = levels.get(part.size, 0) if any(map(str.isalpha, letters)) and part.marker != "-" else 0
                level = part.level or outline.get((number, letters)) or by_size
                if level:
                    yield Heading(min(level, DEEPEST_HEADING), title)
                else:
                    yield ListItem(part.marker, text, part.depth) if part.marker else Paragraph(text)
        yield from map(Paragraph, sheet.comments)


class Spelling:
    def __init__(self, text: str) -> None:
        self._words = set(re.findall(rf"[\w{BROKEN}]+(?:-\w+)*", text.lower())) if BROKEN in text else set()

    def mended(self, text: str) -> str:
        return re.sub(rf"(?<![\w-])([\w-]*){BROKEN}(?=([\w-]*))", self._mended, text) if BROKEN in text else text

    def _mended(self, broken: re.Match[str]) -> str:
        first, second = broken.groups()
        return first + "-" * self._has_hyphen(first, second)

    def _has_hyphen(self, first: str, second: str) -> bool:
        if f"{first}-{second}".lower() in self._words:
            return True
        if (first + second).lower() in self._words and first.isalpha():
            return False
        if not (first + second).isalpha() or first[-1:].isupper() != second[:1].isupper():
            return True
        first, second = first.lower(), second.lower()
        are_words = {first, second} <= self._words and min(len(first), len(second)) > 3
        is_compound = _FIRST_HALVES.fullmatch(first) or _SECOND_HALVES.fullmatch(second)
        return are_words or (bool(is_compound) and not second.startswith(_ENDINGS))


def _take_rest_of_word(before: Passage, passage: Passage) -> None:
    if before.text.endswith("-") and runs_on("", passage.text):
        rest, _, passage.text = passage.text.partition(" ")
        before.text = joined([before.text, rest])


def _drop_repeats(sheets: Sequence[Sheet]) -> None:
    """A running header stays where it begins. It may differ by the page's number, but by no other figure."""
    last_seen: dict[str, int] = {}
    for page, sheet in enumerate(sheets):
        for margin in (sheet.head, sheet.foot):
            parts = margin.copy()
            margin.clear()
            for part in parts:
                forms = _forms(part, page)
                if all(page - last_seen.get(form, -inf) > LONGEST_PAUSE for form in forms):
                    margin.append(part)
                last_seen |= dict.fromkeys(forms, page)


def _forms(part: Part, page: int) -> set[str]:
    """Its text, and that with each figure that may be the page's number given as a distance from this page."""
    text = " ".join([part.marker if isinstance(part, Passage) else "", *texts_of(part)]).strip()
    numbers = _PAGE_NUMBER.finditer(text)
    return {text, *(f"{text[: it.start(1)]}<{int(it[1]) - page}>{text[it.end() :]}" for it in numbers)}


def _levels(passages: Sequence[Passage]) -> dict[float, int]:
    """For each size of type that is clearly larger than the text's."""
    sizes: Counter[float] = Counter()
    for passage in passages:
        sizes[passage.size] += len(passage.text) ** 2  # So that a diagram's many labels count for little.
    usual = max(sizes, key=sizes.__getitem__, default=0)
    larger = sorted((size for size in sizes if size > 1.14 * usual), reverse=True)
    return {size: level for level, size in enumerate(larger, 1)}


def _depth_of_header(rows: list[list[Cell]]) -> int:
    if any(is_amount(cell.text) for cell in rows[0][1:]) and not all(cell.text.isdigit() for cell in rows[0][1:]):
        return 0
    depth = 1
    while depth < min(4, len(rows) - 1) and any(cell.columns > 1 for cell in rows[depth - 1]):
        if len(rows[depth]) <= len(rows[depth - 1]) or any(is_amount(cell.text) for cell in rows[depth]):
            break
        depth += 1
    return depth


def _carry_on(before: Grid, grid: Grid) -> None:
    """Gives a table the header of the one that ended the page before, if it has the same columns and no header."""
    header = before.rows[: _depth_of_header(before.rows)]
    places = [column.nearest(before.columns) for column in grid.columns]
    fits = len(set(places)) == len(places) and all(
        it.overlap(before.columns[at]) > -10 for it, at in zip(grid.columns, places, strict=True)
    )
    has_amounts = [any(is_amount(cell.text) for cell in row) for row in grid.rows]
    has_its_own = not has_amounts[0] and (grid.starts_bold or 2 * sum(has_amounts) >= len(has_amounts))
    if not header or not fits or has_its_own or grid.rows[0] == header[0]:
        return
    spread = [dict(zip(places, (it.text for it in row for _ in range(it.columns)), strict=True)) for row in grid.rows]
    grid.rows = header + [[Cell(row.get(at, "")) for at in range(len(before.columns))] for row in spread]
    grid.columns = before.columns


def _table(rows: list[list[Cell]]) -> Iterator[Block]:
    if is_right_to_left("".join(cell.text for row in rows for cell in row)):
        rows = [row[::-1] for row in rows]
    while len(rows) > 1 and len(rows[0]) == 1:
        yield Paragraph(rows.pop(0)[0].text)
    depth = _depth_of_header(rows)
    if len(rows) == 1:
        yield Paragraph(" ".join(cell.text for cell in rows[0] if cell.text))
    elif depth:
        yield from tabled([[cell._replace(is_header=at < depth) for cell in row] for at, row in enumerate(rows)])
    else:
        yield Table([], [[cell.text for cell in row for _ in range(cell.columns)] for row in rows])
