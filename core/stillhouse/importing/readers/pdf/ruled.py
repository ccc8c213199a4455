"""Tables whose cells are drawn."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np

from stillhouse.importing.readers.grid import Cell
from stillhouse.importing.readers.pdf.lines import cell_text, level_with_each_other, lines_of, runs_on, split, text_of
from stillhouse.importing.readers.pdf.rows import Entry, is_figure, rows_of
from stillhouse.importing.readers.pdf.shapes import Box, Grid, Line, Span, Word, around

SLACK = 3
MOST_RULES = 1000
MOST_PLACES = 20_000
MOST_LINES_IN_A_CELL = 30

Place = tuple[int, int]
"""A row and a column."""


def straightened(rules: Sequence[Box]) -> list[Box]:
    """The level rules, with those that carry on from each other as one."""
    levels: list[list[Box]] = []
    for rule in sorted((it for it in rules if it.right - it.left > it.bottom - it.top), key=lambda it: it.top):
        if not levels or rule.top - levels[-1][0].top > 1.5:
            levels.append([])
        levels[-1].append(rule)
    whole: list[Box] = []
    for level in levels:
        y = level[0].middle[1]
        for rule in sorted(level):
            if whole and whole[-1].top == y and rule.left - whole[-1].right < SLACK:
                whole[-1] = whole[-1]._replace(right=max(rule.right, whole[-1].right))
            else:
                whole.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in whole if rule.right - rule.left > 2 * SLACK]


def with_ruled_tables(words: list[Word], across: list[Box], down: list[Box], turn: int) -> list[Word]:
    """The words of each table give way to one that stands for it."""
    if not (0 < len(across) <= MOST_RULES and 0 < len(down) <= MOST_RULES):
        return words
    middles = {id(word): word.box(turn).middle for word in words}
    for level, upright in sorted(_lattices(across, down), key=lambda it: around(it[0] + it[1]).area):
        box = around(level + upright)
        inside = [word for word in words if not word.grid and box.holds(*middles[id(word)])]
        grid = _grid(inside, level, upright, turn) if inside else None
        if grid:
            words = [word for word in words if word.grid or not box.holds(*middles[id(word)])]
            words.append(Word.for_table(grid, box, inside[0].size, turn))
    return words


def _lattices(across: list[Box], down: list[Box]) -> Iterator[tuple[list[Box], list[Box]]]:
    left, y, right, _ = np.array(across).T[:, :, None]
    x, top, _, bottom = np.array(down).T
    meets = (left - SLACK < x) & (x < right + SLACK) & (top - SLACK < y) & (y < bottom + SLACK)
    while meets.any():
        level: Any = np.arange(len(across)) == meets.any(axis=1).argmax()
        while (grown := meets[:, meets[level].any(axis=0)].any(axis=1)).sum() > level.sum():
            level = grown
        yield (
            [across[at] for at in np.flatnonzero(level)],
            [down[at] for at in np.flatnonzero(meets[level].any(axis=0))],
        )
        meets[level] = False


def _edges(places: list[float]) -> list[float]:
    places.sort()
    return places[:1] + [place for last, place in pairwise(places) if place - last > SLACK]


def _grid(words: list[Word], across: list[Box], down: list[Box], turn: int) -> Grid | None:
    box = around(across + down)
    xs = _edges([box.left, box.right, *(rule.left for rule in down)])
    ys = _edges([box.top, box.bottom, *(rule.top for rule in across)])
    if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > MOST_PLACES:
        return None
    owners = _owners(xs, ys, across, down)
    places = [
        (bisect(ys, y, 1, len(ys) - 1) - 1, bisect(xs, x, 1, len(xs) - 1) - 1)
        for x, y in (it.box(turn).middle for it in words)
    ]
    owners = _without_false_spans(
        owners, {place for place, it in zip(places, words, strict=True) if not runs_on("", it.text)}
    )
    held: dict[Place, list[Word]] = defaultdict(list)
    for place, word in zip(places, words, strict=True):
        held[owners[place]].append(word)
    rows, columns = (sorted({place[axis] for place in held}) for axis in (0, 1))
    lines = {place: lines_of(cell) for place, cell in held.items()}
    if len(columns) < 2 or _is_a_diagram(owners, held.keys()) or _is_a_frame(list(lines.values()), len(rows)):
        return None

    cells: list[list[Cell]] = []
    for row in rows:
        own = [lines.get((row, column), []) for column in columns]
        if _holds_several_rows(own, is_first=not cells):
            cells += _unruled_rows(own)
        else:
            spans = groupby(owners[row, column] for column in columns)
            cells.append([Cell(cell_text(held.get(place, [])), len(list(span))) for place, span in spans])
    is_bold = all(word.is_bold for place, cell in held.items() if place[0] == rows[0] for word in cell)
    return Grid([Span(xs[column], xs[column + 1]) for column in columns], cells, is_bold)


def _is_a_diagram(owners: dict[Place, Place], filled: Collection[Place]) -> bool:
    """A table's cells are rectangles. The room between a diagram's boxes is not."""
    widths = Counter((owner, row) for (row, _), owner in owners.items() if owner in filled)
    ragged = {owner for (owner, _), width in widths.items() if width != widths[owner, owner[0]]}
    return len(ragged) > max(1, 0.15 * len(filled))


def _is_a_frame(cells: list[list[Line]], rows: int) -> bool:
    """Whether the rules only go round columns of prose, or round groups of a table's columns."""
    lines = [split(line, 1) for cell in cells for line in cell]
    crowded = sum(len(line) > 1 and sum(is_figure(text_of(piece)) for piece in line) > 1 for line in lines)
    longest = max(sum(not is_figure(text_of(line)) for line in cell) for cell in cells)
    return crowded > 0.15 * len(lines) or (rows == 1 and longest > 3) or (rows < 4 and longest > MOST_LINES_IN_A_CELL)


def _holds_several_rows(cells: list[list[Line]], *, is_first: bool) -> bool:
    """As where only the columns are ruled. A header may stack a few figures, such as the ends of a range."""
    second, most = sorted(sum(is_figure(text_of(line)) for line in cell) for cell in cells)[-2:]
    return len(cells[0]) >= most and (most > 3 if is_first else most > 2 or second > 1)


def _unruled_rows(cells: list[list[Line]]) -> list[list[Cell]]:
    column_of = {id(word): at for at, cell in enumerate(cells) for line in cell for word in line.words}
    lines = []
    for words in level_with_each_other(word for cell in cells for line in cell for word in line.words):
        in_columns = groupby(sorted(words, key=lambda it: column_of[id(it)]), key=lambda it: column_of[id(it)])
        phrases = {column: Line(list(phrase)) for column, phrase in in_columns}
        lines.append({column: Entry(phrase, text_of(phrase)) for column, phrase in phrases.items()})
    return rows_of(lines, len(cells))


def _without_false_spans(owners: dict[Place, Place], begun: set[Place]) -> dict[Place, Place]:
    """A tall cell with something new in nearly every row is a column that has no rules across it."""
    heights = Counter(owner for owner, _ in {(owner, row) for (row, _), owner in owners.items()})
    filled = Counter(owner for owner, _ in {(owners[place], place[0]) for place in begun})
    false = {owner for owner, rows in filled.items() if rows > max(3, 0.7 * heights[owner])}
    return {place: (place[0], owner[1]) if owner in false else owner for place, owner in owners.items()}


def _owners(xs: list[float], ys: list[float], across: list[Box], down: list[Box]) -> dict[Place, Place]:
    """For each place, the first place of the cell that covers it."""
    middles_x, middles_y = ([(a + b) / 2 for a, b in pairwise(edges)] for edges in (xs, ys))
    has_top, has_left = np.zeros((2, len(ys), len(xs)), bool)
    for rule in across:
        has_top[bisect(ys, rule.top) - 1, bisect(middles_x, rule.left) : bisect(middles_x, rule.right)] = True
    for rule in down:
        has_left[bisect(middles_y, rule.top) : bisect(middles_y, rule.bottom), bisect(xs, rule.left) - 1] = True
    owners: dict[Place, Place] = {}
    for row, column in product(range(len(ys) - 1), range(len(xs) - 1)):
        if column and not has_left[row, column]:
            owners[row, column] = owners[row, column - 1]
        elif row and not has_top[row, column] and owners[row - 1, column][1] == column:
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners
