"""The difference between two texts, word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from stillhouse.text.words import UNSPACED

MOST_COMPARISONS = 1_000_000  # Matching is quadratic, so a larger block is shown as replaced whole.
SHORTEST_ISLAND = 5

# A word is what lies between spaces and punctuation. `\w` would cut it at each vowel sign of an Indic script.
_TOKEN = re.compile(rf"[ \t]*(?:[^\s!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f\uff00-\uff20{UNSPACED}]+|.)", re.DOTALL)


class DiffPiece(NamedTuple):
    change: Literal["same", "removed", "added"]
    text: str


def word_diff(before: str, after: str) -> list[DiffPiece]:
    """Without the added pieces they spell `before`, and without the removed ones `after`."""
    pieces: list[DiffPiece] = []
    for old, new in _aligned(before.splitlines(keepends=True), after.splitlines(keepends=True)):
        pieces += [DiffPiece("same", old)] if old == new else _within(old, new)
    runs = groupby((piece for piece in pieces if piece.text), key=lambda piece: piece.change)
    return [DiffPiece(change, "".join(piece.text for piece in run)) for change, run in runs]


def _within(before: str, after: str) -> Iterator[DiffPiece]:
    pairs = list(_aligned(_TOKEN.findall(before), _TOKEN.findall(after)))
    removed = ""
    added = ""
    for number, (old, new) in enumerate(pairs):
        # A lone "the" that two different sentences share would only chop them up.
        is_island = 0 < number < len(pairs) - 1 and len(old.strip()) < SHORTEST_ISLAND and "\n" not in old
        if old != new or is_island:
            removed = removed + old
            added = added + new
        else:
            yield from (DiffPiece("removed", removed), DiffPiece("added", added), DiffPiece("same", old))
            removed = ""
            added = ""
    yield from (DiffPiece("removed", removed), DiffPiece("added", added))


def _aligned(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[str, str]]:
    if len(before) * len(after) > MOST_COMPARISONS:
        yield "".join(before), "".join(after)
        return
    for _, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield "".join(before[start:end]), "".join(after[new_start:new_end])
