"""One page, read."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import pypdfium2 as pdfium

from stillhouse.importing.readers.pdf.annotations import annotations_on
from stillhouse.importing.readers.pdf.columns import columns_of
from stillhouse.importing.readers.pdf.drawing import Drawing
from stillhouse.importing.readers.pdf.lines import joined, lines_of, runs_on, split
from stillhouse.importing.readers.pdf.prose import passages_of
from stillhouse.importing.readers.pdf.ruled import straightened, with_ruled_tables
from stillhouse.importing.readers.pdf.shapes import SLANTED, Box, Flaw, Grid, Line, Part, Passage, Sheet, Span, Word
from stillhouse.importing.readers.pdf.tables import tables_in
from stillhouse.importing.readers.pdf.tags import with_tagged_tables
from stillhouse.importing.readers.pdf.words import UNKNOWN, words_on
from stillhouse.text.blocks import struck

MARGIN = 0.12
MOST_LINES_IN_A_MARGIN = 3
MOST_WORDS_ON_A_PICTURE = 40
FEWEST_OUTLINED_LETTERS = 200


def sheet_of(page: pdfium.PdfPage) -> Sheet:
    page.set_rotation(0)  # Which way is up is told by the text itself.
    drawing = Drawing(page)
    sight = words_on(page, drawing)
    counts = Counter(word.turn for word in sight.words if word.turn != SLANTED)
    main, *others = [turn for turn, _ in counts.most_common()] or [0]
    added = annotations_on(page, main)
    legible = _legible(sight.words)
    words = legible + added.words
    sheet = Sheet(set(), comments=added.comments)
    for turn in (main, *others):
        across = straightened([rule.turned(turn) for rule in drawing.rules])
        down = [rule.turned(-1) for rule in straightened([rule.turned(turn + 1) for rule in drawing.rules])]
        _strike([word for word in words if word.turn == turn], across, added.crossed_out)
        words = with_ruled_tables(words, across, down, turn)
        lines = lines_of(with_tagged_tables([word for word in words if word.turn == turn]))
        _add_bullets(lines, [dot.turned(turn) for dot in drawing.dots])
        words = [word for word in words if word.turn != turn]
        if turn == main:
            _lay_out(sheet, lines, drawing.box.turned(turn), across, down)
        else:
            sheet.foot += _parts(lines, across, down)
    if words:  # Those that are slanted.
        sheet.foot.append(Passage(" ".join(word.text for word in words)))

    is_drawn = drawing.is_mostly_picture or len(drawing.fills) > FEWEST_OUTLINED_LETTERS
    is_captioned = is_drawn and len(legible) < MOST_WORDS_ON_A_PICTURE and not sight.has_ocr
    if is_captioned or (drawing.pictures and not sight.words):
        sheet.flaws.add(Flaw.PICTURE)
    if len(legible) < len(sight.words) or any(UNKNOWN in text for text in sheet.texts):
        sheet.flaws.add(Flaw.UNKNOWN_LETTERS)
    if sight.has_hidden:
        sheet.flaws.add(Flaw.HIDDEN)
    return sheet


def _lay_out(sheet: Sheet, lines: list[Line], paper: Box, across: list[Box], down: list[Box]) -> None:
    depth = MARGIN * (paper.bottom - paper.top)
    head = _in_margin(lines, paper.top, depth)
    foot = len(lines) - _in_margin(lines[head:][::-1], paper.bottom, depth)
    sheet.head = list(passages_of(lines[:head], paper.right - depth))
    sheet.foot = [replace(it, size=0) for it in passages_of(lines[foot:], paper.right - depth)]  # None is a heading.
    sheet.body = _parts(lines[head:foot], across, down)
    for grid in (part for part in sheet.body if isinstance(part, Grid)):  # To compare with those of other pages.
        grid.columns = [Span(left - paper.left, right - paper.left) for left, right in grid.columns]


def _legible(words: list[Word]) -> list[Word]:
    """An unknown sign among known words is kept, since it may be a bullet, or mark a gap in a sentence."""
    kept: list[Word] = []
    for is_unknown, group in groupby(words, key=lambda word: not word.text.strip(UNKNOWN)):
        run = list(group)
        if not is_unknown or (len(run) < 3 and len(run) < len(words)):
            kept += run
    return kept


def _strike(words: list[Word], across: list[Box], marked: list[Box]) -> None:
    levels = [rule.top for rule in across]
    for word in words if across or marked else ():
        through = across[bisect(levels, word.base - 0.45 * word.size) : bisect(levels, word.base - 0.15 * word.size)]
        # A line that runs on past the words is part of a drawing.
        ends = [it.right for it in through if it.left < word.left + 1 < it.right and _is_within_text(it, word, words)]
        end = word.left if word.is_field else max(ends, default=word.left)
        if word.right - 0.4 * word.size < end > word.left or any(box.holds(*word.box(0).middle) for box in marked):
            word.text = struck(word.text).strip()
        elif end - word.left > 0.4 * word.size:  # What replaces it follows without a space.
            letters = round(len(word.text) * (end - word.left) / (word.right - word.left))
            word.text = f"{struck(word.text[:letters])}{word.text[letters:]}".strip()


def _is_within_text(rule: Box, word: Word, words: list[Word]) -> bool:
    beside = [it for it in words if abs(it.base - word.base) < 1 and it.right > rule.left and it.left < rule.right]
    return sum(it.right - it.left + 0.5 * it.size for it in beside) > 0.9 * (rule.right - rule.left)


def _in_margin(lines: list[Line], edge: float, depth: float) -> int:
    """How many of the lines, from this edge of the paper, stand apart from the rest."""
    for count, line in enumerate(lines[:MOST_LINES_IN_A_MARGIN], 1):
        is_a_number = count == len(line.words) == 1 and line.words[0].text.isdigit()
        if abs(line.base - edge) > depth * (1.6 if is_a_number else 1) or any(
            word.grid or word.is_field for word in line.words
        ):
            break
        following = lines[count : count + 4]
        if not following:
            return int(count == 1)
        gap = abs(following[0].base - line.base) / line.size
        leading = abs(following[:2][-1].base - following[0].base) / line.size
        is_at_the_edge = abs(line.base - edge) < depth / 2.5 and line.size < 0.9 * following[0].size
        if gap > (1.8 if is_a_number else 3.6):
            return count
        if _is_a_row(line, following):
            break
        if gap > 1.8 and (gap > 1.5 * leading or is_at_the_edge):
            return count
    return 0


def _is_a_row(line: Line, following: list[Line]) -> bool:
    cells = min(len(split(line, 1)), 3)
    return cells > 1 and any(len(split(it, 1)) >= cells and abs(it.size - line.size) < 0.5 for it in following)


def _add_bullets(lines: list[Line], dots: list[Box]) -> None:
    """A browser draws them as shapes."""
    bases = [line.base for line in lines]
    for dot in dots:
        at = bisect(bases, dot.middle[1])
        for line in lines[at : at + 1]:
            after = bisect(line.words, dot.right, key=lambda it: it.left)
            is_clear = after == 0 or dot.left - line.words[after - 1].right > line.size
            for word in (
                line.words[after : after + 1] if is_clear and line.base - dot.middle[1] < 0.6 * line.size else ()
            ):
                if word.left - dot.right < 1.2 * word.size and not word.grid and word.text != "•":
                    line.words.insert(after, replace(word, text="•", left=dot.left, right=dot.right))
                    line.left = line.words[0].left


def _parts(lines: list[Line], across: list[Box], down: list[Box]) -> list[Part]:
    parts: list[Part] = []
    for column in columns_of(lines):
        first, *rest = _column(column, across, down)
        match parts[-1:], first:
            case [Passage() as last], Passage(marker="") if last.size == first.size and runs_on(last.text, first.text):
                last.text = joined([last.text, first.text])
                parts += rest
            case _:
                parts += [first, *rest]
    return parts


def _column(lines: list[Line], across: list[Box], down: list[Box]) -> Iterator[Part]:
    right = max(line.right for line in lines)
    for has_table, group in groupby(lines, key=lambda line: any(word.grid for word in line.words)):
        if has_table:
            for word_is_table, words in groupby(
                (word for line in group for word in line.words), key=lambda it: bool(it.grid)
            ):
                if word_is_table:
                    yield from (word.grid for word in words if word.grid)
                else:
                    yield from passages_of(lines_of(words), right)
            continue
        for found in tables_in(list(group), across, down):
            yield from [found] if isinstance(found, Grid) else passages_of(found, right)
