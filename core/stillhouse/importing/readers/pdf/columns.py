"""The order in which a page is read: down each column of prose, but across a table."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from statistics import median
from typing import NamedTuple

from stillhouse.importing.readers.pdf.lines import (
    BULLET,
    MARKER,
    is_full,
    is_right_to_left,
    lines_of,
    runs_on,
    split,
    text_of,
)
from stillhouse.importing.readers.pdf.shapes import Line, Span

NARROWEST_GUTTER = 0.7
WIDEST_RIVER = 1.8
NARROWEST_PROSE = 9
WIDEST_LEADING = 4.5
MOST_GUTTERS_TRIED = 12
MOST_GUTTERS_ABREAST = 60
MOST_DEPTH = 12


class Gutter(NamedTuple):
    left: float
    right: float
    first: int
    last: int = 0
    """The lines that it runs through, as a slice."""


class Strip(NamedTuple):
    """The lines on one side of a gutter."""

    lines: int
    running_on: int
    width: float
    size: float

    @property
    def is_prose(self) -> bool:
        return self.width >= NARROWEST_PROSE and self.running_on >= max(1, 0.4 * (self.lines - 1))

    @property
    def starts(self) -> int:
        return self.lines - self.running_on


def columns_of(lines: list[Line], depth: int = 0) -> Iterator[list[Line]]:
    wide = [sum(it.width >= NARROWEST_PROSE * it.size for it in split(line, WIDEST_RIVER)) for line in lines]
    gutters = list(_gutters(lines)) if any(wide) and depth < MOST_DEPTH else []
    gutters = [it for it in gutters if sum(wide[it.first : it.last]) > 1]
    gutters.sort(key=lambda it: -sum(wide[it.first : it.last]))
    for gutter in gutters[:MOST_GUTTERS_TRIED]:
        first, last = _trimmed(lines, gutter)
        middle = (gutter.left + gutter.right) / 2
        if _parts_columns(lines[first:last], middle):
            words = [word for line in lines[first:last] for word in line.words]
            sides = [
                lines_of(it for it in words if it.left < middle),
                lines_of(it for it in words if it.left >= middle),
            ]
            if is_right_to_left("".join(word.text for word in words)):
                sides.reverse()
            for part in (lines[:first], *sides, lines[last:]):
                yield from columns_of(part, depth + 1)
            return
    if lines:
        yield lines


def _gutters(lines: Sequence[Line]) -> Iterator[Gutter]:
    """Each stretch of white that runs down between the words of several lines."""
    running: list[Gutter] = []
    for at, line in enumerate(lines):
        edges = [-inf, *(edge for piece in split(line, NARROWEST_GUTTER) for edge in piece.span), inf]
        gaps = list(zip(edges[::2], edges[1::2], strict=True))
        is_apart = line.base - lines[at - 1].base > WIDEST_LEADING * line.size and not _has_table(lines[at - 1])
        following = dict.fromkeys(gaps, at)
        for gutter in running:
            narrowed = [(max(left, gutter.left), min(right, gutter.right)) for left, right in gaps]
            narrowed = [it for it in narrowed if it[1] - it[0] >= NARROWEST_GUTTER * line.size and not is_apart]
            for gap in narrowed:
                following[gap] = min(gutter.first, following.get(gap, at))
            if not narrowed and at - gutter.first > 1 and gutter.right - gutter.left < inf:
                yield gutter._replace(last=at)
        running = _oldest([Gutter(*gap, first) for gap, first in following.items()])
    yield from (
        it._replace(last=len(lines)) for it in running if len(lines) - it.first > 1 and it.right - it.left < inf
    )


def _oldest(gutters: list[Gutter]) -> list[Gutter]:
    """One that is wider than an older gutter adds nothing to it."""
    kept: list[Gutter] = []
    for gutter in sorted(gutters, key=lambda it: it.first)[:MOST_GUTTERS_ABREAST]:
        if not any(gutter.left <= it.left and it.right <= gutter.right and it.right - it.left < inf for it in kept):
            kept.append(gutter)
    return kept


def _has_table(line: Line) -> bool:
    return any(word.grid for word in line.words)


def _trimmed(lines: Sequence[Line], gutter: Gutter) -> tuple[int, int]:
    """Without a table above or below the columns, or what begins below both, such as the next heading."""
    first, last = gutter.first, gutter.last
    breaks = [at for at in range(first + 1, last) if lines[at].base - lines[at - 1].base > 1.6 * lines[at - 1].size]
    sides = Span(-inf, gutter.left), Span(gutter.right, inf)
    bands = list(pairwise([first, *breaks, last]))
    prose = [
        it
        for it in bands
        if it[1] - it[0] > 2 and any(_strip(_within(lines[slice(*it)], side)).is_prose for side in sides)
    ]
    if prose and any(_is_a_row(line, gutter) for line in lines[first : prose[0][0]]):
        first = prose[0][0]
    if prose and any(_is_a_row(line, gutter) for line in lines[prose[-1][1] : last]):
        last = prose[-1][1]
    elif breaks and last < len(lines) and last - breaks[-1] < 3:
        last = breaks[-1] if all(line.right < gutter.right for line in lines[breaks[-1] : last]) else last
    return first, last


def _is_a_row(line: Line, gutter: Gutter) -> bool:
    pieces = [it for it in split(line, 1) if not MARKER.fullmatch(text_of(it))]
    short = [it for it in pieces if it.width < NARROWEST_PROSE * it.size]
    return len(short) > 2 and short[0].left < gutter.left and short[-1].right > gutter.right


def _parts_columns(lines: Sequence[Line], middle: float) -> bool:
    strips = _strips(lines)
    before = [strip for strip in strips if strip.right <= middle]
    after = [strip for strip in strips if strip.left >= middle]
    if not before or not after or len(before) + len(after) < len(strips):
        return False
    if len(after) > 1 and all(MARKER.fullmatch(text_of(line)) for line in _within(lines, after[0])):
        after[0] = Span(after[0].left, after[1].right)
    sides = _within(lines, before[-1]), _within(lines, after[0])
    if any(all(MARKER.fullmatch(text_of(line)) for line in side) for side in sides):
        return False
    left, right = map(_strip, sides)
    if all(map(_is_a_list, sides)) and min(left.width, right.width) >= NARROWEST_PROSE:
        return True
    if (left.is_prose and right.is_prose) or (len(strips) <= 3 and all(map(_is_wordy, sides))):
        return not _are_cells(*sides)
    prose, other = (left, right) if left.is_prose else (right, left)
    if not prose.is_prose or prose.running_on < 2:
        return False
    # In a table, each cell of prose has one cell beside it.
    is_wide = other.width > 0.6 * prose.width and len(strips) <= 3 and prose is left
    is_a_sidebar = other.running_on > 1 and abs(other.size - prose.size) > 0.08 * prose.size
    return not _are_cells(*sides) and (is_wide or is_a_sidebar or not 0.5 <= other.starts / prose.starts <= 2)


def _is_a_list(lines: list[Line]) -> bool:
    return sum(bool(BULLET.fullmatch(line.words[0].text)) and len(line.words) > 1 for line in lines) > max(
        1, len(lines) / 6
    )


def _is_wordy(lines: list[Line]) -> bool:
    """As a caption is, or a list of references, though its lines begin with capitals."""
    return len(lines) > 2 and median(len(line.words) for line in lines) >= 6


def _are_cells(left: list[Line], right: list[Line]) -> bool:
    """Whether, time after time, both sides begin anew on the same line."""
    starts = [_fresh_starts(left), _fresh_starts(right)]
    together = starts[0] & starts[1]
    fewer, more = sorted(map(len, starts))
    return len(together) >= max(2, 0.7 * fewer, 0.4 * more)


def _fresh_starts(lines: list[Line]) -> set[int]:
    """The heights of those that follow a short line or a gap, and begin a sentence."""
    width = max(line.width for line in lines)
    leading = min((line.base - last.base for last, line in pairwise(lines)), default=0)
    return {
        round(line.base)
        for last, line in pairwise(lines)
        if (line.base - last.base > 1.15 * leading or not is_full(last, line, 0.9 * width))
        and not runs_on(text_of(last), text_of(line))
    }


def _strips(lines: Sequence[Line]) -> list[Span]:
    """The stretches of text between the gutters. Wide spaces may fall one below another too, but raggedly."""
    size = median(line.size for line in lines)
    inked: list[list[Span]] = []
    right = -inf
    for piece in sorted(piece.span for line in lines for piece in split(line, NARROWEST_GUTTER)):
        if piece.left - right >= 0.6 * size:
            inked.append([])
        inked[-1].append(piece)
        right = max(right, piece.right)
    strips: list[Span] = []
    for before, pieces in pairwise([[], *inked]):
        strip = Span(pieces[0].left, max(piece.right for piece in pieces))
        if strips:
            flush_left = sum(piece.left - strip.left < 1 for piece in pieces)
            flush_right = sum(strips[-1].right - piece.right < 1 for piece in before)
            is_straight = max(flush_left, flush_right) >= max(3, 0.6 * min(len(pieces), len(before), len(lines)))
            if not is_straight and strip.left - strips[-1].right < WIDEST_RIVER * size:
                strip = Span(strips.pop().left, strip.right)
        strips.append(strip)
    return strips


def _within(lines: Sequence[Line], strip: Span) -> list[Line]:
    return lines_of(word for line in lines for word in line.words if strip.left <= word.left <= strip.right)


def _strip(lines: list[Line]) -> Strip:
    widths = sorted(line.right - line.left for line in lines) or [0]
    width = widths[len(widths) * 3 // 4]
    running_on = sum(
        is_full(last, line, width) and (runs_on(text_of(last), text_of(line)) or _is_long(last))
        for last, line in pairwise(lines)
    )
    size = median([line.size for line in lines] or [1])
    return Strip(len(lines), running_on, width / size, size)


def _is_long(line: Line) -> bool:
    """Names and capitals begin many lines of prose too."""
    return sum(word.text.islower() for word in line.words) >= 5 and line.words[-1].text[-1:].islower()
