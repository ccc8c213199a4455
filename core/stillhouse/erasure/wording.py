"""The words by which a repetition of what is erased can be known."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, filterfalse, pairwise

from stillhouse.text.english import STOP_WORDS
from stillhouse.text.words import search_terms

SHORTEST_ALONE = 3
"""In bytes, so that a word of an unspaced script counts, and "12" does not."""

ID = re.compile("[a-z]+-[0-9a-f]{16}")
_NO_WORDS = re.compile(rf"{ID.pattern}|[0-9a-f]{{64}}|\d{{4}}-\d\d-\d\d(T[\d:.+Z-]+)?")
_FROM_CLOSED_LISTS = ("kind", "type", "source_type", "status", "outcome", "capability", "autonomy", "judge", "layer")
_SPACED = {code: chr(code) if chr(code).isalnum() else " " for code in range(128)}


@dataclass
class Wording:
    """Terms, and pairs of neighbouring terms: a name and a diagnosis may each be known, and be a secret together."""

    phrases: set[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Wording":
        return cls({phrase for text in texts for phrase in _phrases(text) if len(phrase.encode()) >= SHORTEST_ALONE})

    def found_in(self, texts: Iterable[str]) -> set[str]:
        if not self.phrases:
            return set()
        return self.phrases.intersection(chain.from_iterable(map(_phrases, texts)))

    def discount(self, texts: Iterable[str]) -> None:
        """These texts did not come from what is erased, so a phrase of theirs shows nothing."""
        self.phrases -= self.found_in(texts)

    def resembles(self, texts: Iterable[str]) -> bool:
        """Whether most of these texts' phrases are its own."""
        theirs = Wording.of(texts).phrases
        return len(theirs & self.phrases) * 2 > len(theirs)


def _phrases(text: str) -> Iterator[str]:
    """The whole memory passes through here, so plain text takes a short way, and no loop runs in Python."""
    is_plain = text.isascii()
    found = text.lower().translate(_SPACED).split() if is_plain else search_terms(text, single_characters=False)
    terms = list(filterfalse(STOP_WORDS.__contains__, found))
    return chain(terms, map(" ".join, pairwise(terms)))


def mentions(text: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(ID.findall(text))


def texts_in(value: object) -> Iterator[str]:
    """What somebody may have written in a record's JSON: its strings, and the paths among its keys."""
    if isinstance(value, str) and not _NO_WORDS.fullmatch(value):
        yield value
    elif isinstance(value, dict):
        yield from (key for key in value if "/" in key)
        yield from texts_in([item for key, item in value.items() if key not in _FROM_CLOSED_LISTS])
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item)
