"""Makes a prompt fit the window before it is sent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stillhouse.errors import TooLong

REQUIRED = math.inf


@dataclass(frozen=True)
class Section:
    role: Literal["system", "user"]
    text: str
    priority: float = REQUIRED
    source: str = ""
    """Lets the caller see afterwards what was kept."""


def estimate_tokens(text: str) -> int:
    """A cautious guess: 3.5 characters a token, and more for other scripts. The server has the last word."""
    extra_bytes = len(text.encode()) - len(text)
    return math.ceil(len(text) / 3.5 + extra_bytes / 2.5)


def fit(sections: Sequence[Section], tokens: int) -> list[Section]:
    """Drop whole sections, lowest priority first, until the rest fit."""
    kept = list(sections)
    while (needed := sum(estimate_tokens(section.text) for section in kept)) > tokens:
        least = min(kept, key=lambda section: section.priority)
        if least.priority == REQUIRED:
            raise TooLong(f"The prompt needs about {needed} tokens and has {tokens}. Raise model.context_tokens.")
        kept.remove(least)
    return kept
