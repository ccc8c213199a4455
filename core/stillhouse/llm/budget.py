"""Makes a prompt fit the window before it is sent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stillhouse.errors import TooLong
from stillhouse.text.sentences import excerpt

REQUIRED = math.inf


@dataclass(frozen=True)
class Section:
    role: Literal["system", "examples", "user"]
    text: str
    priority: float = REQUIRED
    source: str = ""
    """Lets the caller see afterwards what was kept."""
    reply: str = ""
    """What the model is shown to have said after it."""


def estimate_tokens(text: str) -> int:
    """A cautious guess: 3.5 characters a token, and more for other scripts. The server has the last word."""
    extra_bytes = len(text.encode()) - len(text)
    return math.ceil(len(text) / 3.5 + extra_bytes / 2.5)


def within(text: str, tokens: int) -> str:
    """The text, or as much of its beginning as fits, marked as such."""
    length = min(len(text), tokens * 4)
    while length > 1 and estimate_tokens(text[:length]) > tokens:
        length = length * 9 // 10
    return excerpt(text, length)


def fit(sections: Sequence[Section], tokens: int) -> list[Section]:
    """Take whole sections, highest priority first. One that is too long is left out, and costs the rest nothing."""
    sizes = [estimate_tokens(section.text + section.reply) for section in sections]
    needed = sum(size for size, s in zip(sizes, sections, strict=True) if s.priority == REQUIRED)
    if needed > tokens:
        raise TooLong(f"The prompt needs about {needed} tokens and has {tokens}. Raise model.context_tokens.")
    kept = set()
    for number in sorted(range(len(sections)), key=lambda number: -sections[number].priority):
        if sizes[number] <= tokens:
            kept.add(number)
            tokens -= sizes[number]
    return [section for number, section in enumerate(sections) if number in kept]
