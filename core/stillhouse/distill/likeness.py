"""When two patterns say the same thing."""

import re

from stillhouse.llm.embedding import Space
from stillhouse.text.clean import plain
from stillhouse.text.figures import quantities

DUPLICATE_LIKENESS = 0.85
REWORDING_LIKENESS = 0.65

_NEGATION = re.compile(
    r"\b(?:no|not|never|cannot|without|avoid\w*|stop)\b|n['’]t\b|[不没别別]|ない|ません", re.IGNORECASE
)
_DIRECTION = re.compile(
    r"\b(?:before|after|more|less|fewer|above|below|increas|decreas|enabl|disabl|first|last|min|max)(?=e?[sd]?\b)",
    re.IGNORECASE,
)
_WEEKDAY = re.compile(r"[月火水木金土日]曜|(?:星期|周).")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+")


def is_duplicate(first: str, second: str, cosine: float, space: Space) -> bool:
    """Only for refusing what the owner has retracted. To merge two lessons takes a model's verdict."""
    return cosine >= space.cosine_at(DUPLICATE_LIKENESS) and agree_in_particulars(first, second)


def is_rewording(first: str, second: str, cosine: float, space: Space) -> bool:
    """Whether a model that calls the two the same may be believed."""
    return cosine >= space.cosine_at(REWORDING_LIKENESS) and agree_in_particulars(first, second)


def agree_in_particulars(first: str, second: str) -> bool:
    """Embedders barely notice a negation, a number or a name, though each can reverse a lesson."""
    first = plain(first)
    second = plain(second)
    return (
        bool(_NEGATION.search(first)) == bool(_NEGATION.search(second))
        and quantities(first) == quantities(second)
        and set(_WEEKDAY.findall(first)) == set(_WEEKDAY.findall(second))
        and not _swapped(_DIRECTION, first, second)
        and not _swapped(_NAME, first, second)
    )


def _swapped(marker: re.Pattern[str], first: str, second: str) -> bool:
    """Whether each text has such a word that the other lacks."""
    ours, theirs = ({word.lower() for word in marker.findall(text)} for text in (first, second))
    return bool(ours - theirs and theirs - ours)
