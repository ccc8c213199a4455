"""What a document is made of, whatever its format. A block's text is plain: nothing in it is markup."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

TICKED = "[x]"
UNTICKED = "[ ]"

_PLAIN = "0123456789+-−=()n"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙ")
_ON_THE_LINE = ("st", "nd", "rd", "th", "er", "re", "e", "®", "™", "©", "°", "*", "†", "‡")


@dataclass(slots=True)
class Heading:
    level: int
    """From 1."""
    text: str
    kind: Literal["heading"] = "heading"


@dataclass(slots=True)
class Paragraph:
    text: str
    """It has a line break only where the author made one."""
    kind: Literal["paragraph"] = "paragraph"


@dataclass(slots=True)
class ListItem:
    marker: str
    """As it is seen, such as "3.", "(b)" or "2.1". Any bullet is "-"."""
    text: str
    depth: int = 0
    kind: Literal["item"] = "item"


@dataclass(slots=True)
class Table:
    header: list[str]
    """A name for each column. It is empty if the table has no header."""
    rows: list[list[str]]
    """A cell that spans several places stands in each. A row may be shorter than the header."""
    kind: Literal["table"] = "table"


@dataclass(slots=True)
class Page:
    """What follows is on this page, or this slide."""

    number: int
    kind: Literal["page"] = "page"


Block = Annotated[Heading | Paragraph | ListItem | Table | Page, Field(discriminator="kind")]


def raised(text: str) -> str:
    """So that ten to the fifth does not read as 105."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _shifted(text, _LOWERED, "_")


def struck(text: str) -> str:
    """Words that are crossed out, and can still be seen."""
    return f" ~~{text.strip()}~~ " if text.strip() else text


def _shifted(text: str, letters: dict[int, int], sign: str) -> str:
    word = text.strip()
    if not word or word in _ON_THE_LINE or word.startswith("["):
        return text
    if not word.strip(_PLAIN):
        return text.translate(letters)
    return text.replace(word, f"{sign}{word}" if len(word) == 1 else f"{sign}({word})")
