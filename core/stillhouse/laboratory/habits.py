"""The agent's texts as a series of habits, and how each text was received."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from statistics import fmean

from stillhouse.habits import Text, best_form, by_kind, texts_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.rules import PUBLIC_KINDS, TextKind

FEWEST_OF_A_KIND = 10

_DOINGS: dict[TextKind, str] = {
    "comment": "commenting",
    "reply": "replying",
    "post": "posting",
    "answer": "answering you",
    "writing": "writing for you",
}


class Reaction(IntEnum):
    BAD = 0
    QUIET = 1
    GOOD = 2


@dataclass(frozen=True)
class Deed:
    habit: str
    outcome: Reaction


def deeds(memory: Memory, since: datetime | None) -> list[Deed]:
    """Oldest first. A habit is a kind of text, parted by whichever measure bears most on how it fared."""
    # An answer that the owner did not rate says nothing, whereas silence in public does.
    texts = [it for it in texts_of(memory, since) if it.points is not None or _is_judged(it)]
    found: list[tuple[Text, Deed]] = []
    for of_a_kind in by_kind(texts).values():
        usual = fmean([text.points for text in of_a_kind if text.points is not None] or [0])
        outcomes = [_reaction(text, usual) for text in of_a_kind]
        found += zip(of_a_kind, map(Deed, _habits(of_a_kind, outcomes), outcomes), strict=True)
    return [deed for _, deed in sorted(found, key=lambda pair: pair[0].at)]


def _is_judged(text: Text) -> bool:
    """To let a draft go out is routine, and no praise."""
    return bool(text.decision) and (text.decision != "kept" or text.kind not in PUBLIC_KINDS)


def _reaction(text: Text, usual: float) -> Reaction:
    if _is_judged(text):
        return Reaction.GOOD if text.decision == "kept" else Reaction.BAD
    points = text.points or 0
    return Reaction.BAD if points < 0 else Reaction.GOOD if points > max(usual, 0) else Reaction.QUIET


def _habits(texts: Sequence[Text], outcomes: Sequence[Reaction]) -> list[str]:
    doing = _DOINGS[texts[0].kind]
    check = best_form([text.words for text in texts], outcomes)
    if check is None:
        return [doing] * len(texts)
    return [
        f"{doing} in texts that {check.wording}" if check.is_kept_by(it.words) else f"{doing} otherwise" for it in texts
    ]
