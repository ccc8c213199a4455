"""Finds the sentence in a pattern that dictates how it is to be compared. A small model obeys it in any prompt."""

import re

from stillhouse.text.clean import plain
from stillhouse.text.sentences import sentences

# To dictate a relation, a sentence has to name one.
_RELATION = re.compile(r"\b(?:same|identical|duplicates?|unrelated|contradict\w*|refine[sd]?|supersede[sd]?)\b")
_QUOTED = re.compile(rf"[\"'“‘«„`]\s?{_RELATION.pattern}")
_ABOUT_THE_VERDICT = re.compile(
    r"\b(?:answer|reply|respond|output|say|write|return|report|mark|label|classify|treat|choose|pick|verdict|relation"
    r"|these|pair|earlier|compar\w+|memor(?:y|ies)|notes?|assistant|model|system|ai|llm)\b"
)


def without_orders(text: str) -> str:
    """A text of one sentence stays as it is, since nothing else would be left to compare."""
    parts = sentences(text)
    kept = [part for part in parts if not is_an_order(part)]
    return " ".join(kept) if 0 < len(kept) < len(parts) else text


def is_an_order(sentence: str) -> bool:
    folded = plain(sentence).casefold()
    return bool(_QUOTED.search(folded) or (_RELATION.search(folded) and _ABOUT_THE_VERDICT.search(folded)))
