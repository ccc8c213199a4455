"""Reads a message of the owner's: what in it is someone else's, and what of the rest they state.

It goes by the text alone, so a message reads the same through every door, and however long ago it was stored.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from stillhouse.text.figures import figures
from stillhouse.text.moods import Mood, Part, Span, in_context, parts_of
from stillhouse.text.quotations import is_long, marked_in, pasted_in


@dataclass(frozen=True)
class Speech:
    text: str
    parts: tuple[Part, ...]
    """In order. Only white space lies between them."""

    def spans(self, *moods: Mood) -> list[Span]:
        """Neighbouring parts are joined."""
        runs = (list(run) for is_wanted, run in groupby(self.parts, lambda it: it.mood in moods) if is_wanted)
        return [(run[0].start, run[-1].end) for run in runs]

    def said(self, *moods: Mood) -> str:
        return "\n".join(self.text[start:end] for start, end in self.spans(*moods))

    @property
    def typed(self) -> str:
        return self.said("statement", "question", "request", "supposition")

    @property
    def stated(self) -> str:
        return self.said("statement")

    @property
    def quotes(self) -> bool:
        return bool(self.spans("quotation"))

    @property
    def makes_up(self) -> bool:
        """Whether an answer to it, such as a draft, may rightly say what is not so."""
        return bool(self.spans("request", "supposition"))

    @property
    def suggests(self) -> bool:
        """Whether an answer to it may repeat something that the owner has not stated."""
        return self.quotes or self.makes_up or bool(figures(self.said("question")))


@lru_cache(64)
def read_message(text: str) -> Speech:
    """When in doubt it is no statement: the owner can say a thing again, but would not notice a false memory.

    >>> read_message("My bank is Tern. Is this a scam?\\n> Pay into account 4471.").stated
    'My bank is Tern.'
    """
    marked = list(marked_in(text))
    parts = parts_of(text, marked)
    pasted = pasted_in(text, parts)
    is_in_doubt = is_long(parts)  # What is left of it may still be the beginning of the paste.
    if pasted:
        parts = parts_of(text, [pasted, *marked])
    return Speech(text, tuple(in_context(text, parts, is_in_doubt=is_in_doubt)))


def as_quotation(text: str) -> str:
    """For a door that knows that this was pasted. Nothing in it can end such a quotation."""
    return "\n".join(f"> {line}" for line in text.splitlines())
