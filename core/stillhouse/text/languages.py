"""Whether a text is in English, which some of the models and all of the word lists need."""

import re

from stillhouse.text.english import NOT_ENGLISH, STOP_WORDS

SAMPLE_CHARACTERS = 600

_LETTERS = re.compile(r"[^\W\d_]+")
_BEYOND_LATIN = re.compile(r"[^\x00-\u024f]")


def is_english(text: str) -> bool:
    """A few keywords count as English unless they show that they are not."""
    found = _LETTERS.findall(text[:SAMPLE_CHARACTERS].casefold())
    letters = "".join(found)
    if len(_BEYOND_LATIN.findall(letters)) * 4 > len(letters):
        return False
    foreign = sum(word in NOT_ENGLISH or not word.isascii() for word in found)
    return foreign <= sum(word in STOP_WORDS for word in found if len(word) > 1)
