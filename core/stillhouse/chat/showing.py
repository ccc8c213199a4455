"""How much of an answer may be shown while it is being written. What has been shown is never taken back."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from stillhouse.llm.fence import Fence
from stillhouse.llm.schema import without_trace
from stillhouse.persona.checks import Check
from stillhouse.text.clean import visible
from stillhouse.text.hazards import without_keys
from stillhouse.text.words import UNSPACED

OnWords = Callable[[str], None]
"""It is given each new piece of an answer. Joined, they are the whole of it."""

_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_OPEN_TOKEN = re.compile(r"<(?:\s?[|｜][^<>\n]{0,60}|/?\s?\S{0,60}\s?)\Z")  # As loose as CONTROL_TOKEN is.


def cleaned(reply: str) -> str:
    """A model that quotes its material may bring the fence along."""
    return Fence.without_tags(without_trace(visible(reply))).lstrip()


def settled(draft: str, checks: Sequence[Check]) -> str:
    """The beginning of a draft that neither its next words nor a rule can change."""
    if any(check.needs_the_whole for check in checks):
        return ""
    ends = [word.end() for word in _WORD.finditer(draft) if word.end() < len(draft)]
    banned = [phrase for check in checks for phrase in check.banned_phrase]

    def has_a_breach(end: int) -> bool:
        return any(any(check.breaches(draft[:end])) for check in checks)

    clear = bisect_left(ends, True, key=has_a_breach) if ends and has_a_breach(ends[-1]) else len(ends)
    # Enough for a phrase and the words that lead up to it, as in "That is a great question".
    clear -= max((len(_WORD.findall(phrase)) + 1 for phrase in banned), default=0)
    while clear > 0 and _may_open_a_token(draft[: ends[clear - 1]]):
        clear -= 1
    return draft[: ends[clear - 1]] if clear > 0 else ""


def _may_open_a_token(text: str) -> bool:
    opened = _OPEN_TOKEN.search(text, max(text.rfind("<"), 0))
    return bool(opened and ">" not in opened[0])


@dataclass(frozen=True)
class Censor:
    """What no answer to the owner holds, whole or in pieces."""

    secrets: Sequence[str]
    has_outsiders: bool

    def __call__(self, text: str) -> str:
        text = without_keys(Fence.defuse_tokens(text), self.secrets)
        return _without_pictures(text) if self.has_outsiders else text


def _without_pictures(text: str) -> str:
    """A chat client would fetch one at once, and an outsider could have the owner's words put into its address.

    A picture needs both "![" and an address, and whichever comes second is broken. So code such as `vec![1]` stays.
    """
    before, opening, after = text.partition("![")
    if "]:" in before:
        return before + (opening + after).replace("![", "! [")
    return before + opening + after.replace("](", "] (").replace("]:", "] :")
