"""What lies on a page. Lengths are in points, rightwards and downwards as the text is read.

Throughout the reader, a limit on a gap, a width or a leading is in sizes of the type, unless it says otherwise.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from stillhouse.importing.readers.grid import Cell

SLANTED = 4
"""In place of a number of quarter turns, as for a watermark."""

CJK = re.compile("[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff]")
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def turned(self, quarters: int) -> "Box":
        return Box(-self.bottom, self.left, -self.top, self.right).turned(quarters - 1) if quarters % 4 else self

    @property
    def area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


class Span(NamedTuple):
    left: float
    right: float

    def overlap(self, other: "Span") -> float:
        return min(self.right, other.right) - max(self.left, other.left)

    def nearest(self, others: Sequence["Span"]) -> int:
        return max(range(len(others)), key=lambda at: self.overlap(others[at]))


class Tag(NamedTuple):
    """Each is 0 where the file does not say."""

    level: int = 0
    """Of a heading."""
    table: int = 0
    row: int = 0
    column: int = 0
    columns: int = 0


UNTAGGED = Tag()


@dataclass(slots=True)
class Grid:
    """A table, before it is known whether it carries on from the page before."""

    columns: list[Span]
    rows: list[list[Cell]]
    starts_bold: bool


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    base: float
    size: float
    turn: int = 0
    is_bold: bool = False
    tag: Tag = UNTAGGED
    is_spaced: bool = True
    """Whether a space follows it, however narrow. If not, it may be a piece of a word."""
    is_field: bool = False
    grid: Grid | None = None
    """A ruled table takes its place in the reading order as a word does."""

    @staticmethod
    def for_table(grid: Grid, box: Box, size: float, turn: int) -> "Word":
        return Word("", box.left, box.right, box.top + size, size, turn, grid=grid)

    def box(self, turn: int) -> Box:
        box = Box(self.left, self.base - 0.75 * self.size, self.right, self.base + 0.15 * self.size)
        return box if turn == self.turn else box.turned(turn - self.turn)


@dataclass(slots=True)
class Line:
    words: list[Word]
    """From left to right."""
    base: float = field(init=False)
    size: float = field(init=False)
    left: float = field(init=False)
    right: float = field(init=False)

    def __post_init__(self) -> None:
        longest = max(self.words, key=lambda word: len(word.text))
        self.base, self.size = longest.base, longest.size
        self.left, self.right = self.words[0].left, self.words[-1].right

    @property
    def span(self) -> Span:
        return Span(self.left, self.right)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def level(self) -> int:
        return self.words[-1].tag.level

    @property
    def is_bold(self) -> bool:
        return all(word.is_bold for word in self.words)


@dataclass(slots=True)
class Passage:
    """A paragraph or an item of a list, before it is known whether its type is larger than the document's."""

    text: str
    size: float = 0
    level: int = 0
    marker: str = ""
    depth: int = 0


Part = Passage | Grid


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


class Flaw(Enum):
    """Why a page, or some of it, was not read."""

    DAMAGED = "Damage kept {} from being read. Print the file to a new PDF."
    TOO_FULL = "There are too many characters or shapes to read on {}. Print the file to a new PDF, on more pages."
    UNKNOWN_LETTERS = (
        "A font on {} does not say which letters it shows, so they were not read. Run the file through OCR."
    )
    PICTURE = "The picture that fills {} was not read. If it shows text, run the file through OCR."
    HIDDEN = "Text that cannot be seen on {} was left out."


@dataclass
class Sheet:
    """A page's parts. Those in its margins may turn out to be on every page."""

    flaws: set[Flaw]
    head: list[Part] = field(default_factory=list)
    body: list[Part] = field(default_factory=list)
    foot: list[Part] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        return [text for part in self.head + self.body + self.foot for text in texts_of(part)] + self.comments


def texts_of(part: Part) -> list[str]:
    return [part.text] if isinstance(part, Passage) else [cell.text for row in part.rows for cell in row]
