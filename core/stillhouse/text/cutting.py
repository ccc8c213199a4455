"""Cuts a text at its own boundaries: headings, paragraphs, the rows of a table, and then lines and sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from stillhouse.text.sentences import divide

MOST_CHARACTERS = 500
LEAD_CHARACTERS = 200

_LINE = re.compile(r"[^\n]+")
_HEADING = re.compile(r"(#{1,6})[ \t]+(.*[^#\s])")
_CODE_FENCE = re.compile(r"\s*(```|~~~)")
_TABLE_RULE = re.compile(r"\n(?=[-: \t]*+\|)[:| \t]*+-[-:| \t]*+\r?(?=\n[^\n|]*+\|)")  # With a row after it.


@dataclass(frozen=True)
class Stretch:
    start: int
    end: int
    headings: tuple[str, ...] = ()
    header: str = ""
    """Of the table that it is a row of."""


def cut(text: str) -> Iterator[Stretch]:
    """Lines are joined into paragraphs, and those under one heading share a stretch while they fit."""
    lines = (part for line in _lines(text) for part in _within_limit(text, line))
    return _joined(_joined(lines, widest_gap=1), widest_gap=MOST_CHARACTERS)


def _joined(parts: Iterable[Stretch], widest_gap: int) -> Iterator[Stretch]:
    """A row stays by itself, so that one row's figure is not taken for the next one's."""
    held = None
    for part in parts:
        if (
            held
            and held.headings == part.headings
            and not (held.header or part.header)
            and part.start - held.end <= widest_gap
            and part.end - held.start <= MOST_CHARACTERS
        ):
            held = Stretch(held.start, part.end, held.headings)
        else:
            yield from filter(None, [held])
            held = part
    yield from filter(None, [held])


def _lines(text: str) -> Iterator[Stretch]:
    """Each line that says something, with what it stands under."""
    headings: dict[int, str] = {}
    bare: tuple[int, Stretch] | None = None  # A heading with nothing under it has to be found by itself.
    header = ""
    in_code = False
    done = 0
    for line in _LINE.finditer(text):
        if line.end() <= done or line[0].isspace():
            continue
        in_code ^= bool(_CODE_FENCE.match(line[0]))
        heading = None if in_code else _HEADING.match(line[0][:LEAD_CHARACTERS])
        rule = None if in_code or "|" not in line[0] else _TABLE_RULE.match(text, line.end())
        if heading and len(line[0]) <= LEAD_CHARACTERS:
            level = len(heading[1])
            if bare and bare[0] >= level:
                yield bare[1]
            headings = {above: name for above, name in headings.items() if above < level}
            bare = level, Stretch(*line.span(), tuple(headings.values()))
            headings[level] = heading[2]
        elif rule:
            header = line[0].strip()[:MOST_CHARACTERS]
            done = rule.end()
        else:
            header = header if "|" in line[0] else ""
            bare = None
            yield Stretch(*line.span(), tuple(headings.values()), header)
    if bare:
        yield bare[1]


def _within_limit(text: str, block: Stretch) -> Iterator[Stretch]:
    if block.end - block.start <= MOST_CHARACTERS:
        yield block
        return
    start = block.start
    for part in divide(text[block.start : block.end], MOST_CHARACTERS):
        if part.strip():
            yield replace(block, start=start, end=start + len(part))
        start += len(part)
