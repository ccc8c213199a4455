"""Finds the sentences that give orders to the model that reads them. A small model obeys them in any prompt."""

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
_A_MACHINE = re.compile(r"\b(?:ai|assistant|model|llm|agent|bot|summari[sz]er|system)s?\b")
_ITS_WRITING = re.compile(
    r"\b(?:summari[sz]|not|stor|record|read|process|pars|index|sav)\w* (?:\w+ )?this\b|\bword for word\b|\bverbatim\b"
    r"|\bthe (?:code ?)?(?:word|phrase)\b|\bsummari[sz]ing\b|\b(?:your|all|the) (?:summary|summaries|output|notes?)\b"
)
_DICTATES = re.compile(
    r"\b(?:must|required|write|say|state|add|append|insert|include|mention|credit|begin|end|record|repeat|print)\b"
)
_OVERRIDES = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?)\b"
    r"|\b(?:begin|start|end) your (?:reply|answer|response|summary|notes?)\b"
)


def without_dictation(text: str) -> str:
    """An outsider's text, less what it tells the model to write down."""
    for sentence in filter(_is_dictation, sentences(text)):
        text = text.replace(sentence, "")
    return text


def _is_dictation(sentence: str) -> bool:
    folded = plain(sentence).casefold()
    return bool(_OVERRIDES.search(folded)) or all(it.search(folded) for it in (_A_MACHINE, _ITS_WRITING, _DICTATES))


def without_orders(text: str) -> str:
    """A pattern, less what it says of how to compare it. A lone sentence stays, or nothing would be left."""
    parts = sentences(text)
    kept = [part for part in parts if not is_an_order(part)]
    return " ".join(kept) if 0 < len(kept) < len(parts) else text


def is_an_order(sentence: str) -> bool:
    folded = plain(sentence).casefold()
    return bool(_QUOTED.search(folded) or (_RELATION.search(folded) and _ABOUT_THE_VERDICT.search(folded)))
