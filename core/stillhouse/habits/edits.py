"""What the owner does again and again in their edits: the sentences that they add, and the words that they swap."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from stillhouse.habits.texts import Text
from stillhouse.habits.traits import FEWEST_USES, Trait
from stillhouse.persona.checks import Check
from stillhouse.recall import subject_of
from stillhouse.text.sentences import sentences
from stillhouse.text.style import style_of
from stillhouse.text.words import phrase, stems

LONGEST_SWAP = 3
MOST_SWAPS = 12
WORDS_THAT_ANCHOR = 2
MOST_LEAD_INS = 4
NEARLY_ALL = 0.8

_LEAD_IN = re.compile(r"[A-Z][a-z']*(?: [a-z']+){1,2}(?=[ ,])")
_WORD = re.compile(r"\w+(?:['-]\w+)*")


class _Addition(NamedTuple):
    text: Text
    place: str
    sentence: str


def usual_additions(texts: Sequence[Text], known: Sequence[Trait]) -> Iterator[Trait]:
    """Half of the edits must add such a sentence."""
    edited = [text for text in texts if text.version]
    enough = max(FEWEST_USES, len(edited) / 2)
    # A question or an example has to be about the text, so the model writes those. Thanks need not be.
    forms = [it.check for it in known if it.check.required and it.name not in ("praise", "opening_praise")]
    added = [it for text in edited for it in _added(text) if not any(form.is_kept_by(it.sentence) for form in forms)]
    openings = [it for it in added if it.place == "opening"]
    later = [it for it in added if it.place != "opening"]
    endings = [it for it in later if it.place == "ending"]
    signs_off = len(endings) >= NEARLY_ALL * len(later) and _stock(endings)
    for place, found in {"opening": openings, "ending": endings if signs_off else []}.items():
        if len(found) >= enough and _stock(found) and place not in {it.name for it in known}:
            yield Trait(place, Check.model_validate({f"required_{place}": _stock(found)}))
    lead_ins = Counter(filter(None, map(_lead_in, [] if signs_off else later)))
    if lead_ins.total() >= enough:
        yield Trait("lead_in", Check(required_lead_in=tuple(it for it, _ in lead_ins.most_common(MOST_LEAD_INS))))


def _stock(added: Sequence[_Addition]) -> list[str]:
    """Only a sentence that was used twice may suit any subject."""
    return [sentence for sentence, count in Counter(it.sentence for it in added).most_common() if count > 1]


def _lead_in(added: _Addition) -> str:
    """Its first words, such as "The catch is", unless they are about the subject.

    A small model cannot tell what the owner's sentences have in common, but it can finish one.
    """
    found = _LEAD_IN.match(added.sentence.replace("’", "'"))
    return found[0] if found and subject_of(found[0]).isdisjoint(stems(added.text.heard)) else ""


def _added(text: Text) -> Iterator[_Addition]:
    """The sentences that are not the draft's in other words."""
    before = [stems(sentence) for sentence in sentences(text.words)]
    after = [sentence for sentence in sentences(text.version) if any(map(str.isalpha, sentence))]
    for number, sentence in enumerate(after if len(after) > 1 else ()):
        own = stems(sentence)
        is_reworded = len(own) > 1 and any(len(own & theirs) * 2 > len(own) for theirs in before)
        if not is_reworded and phrase(sentence) not in phrase(text.words):
            yield _Addition(text, {0: "opening", len(after) - 1: "ending"}.get(number, "middle"), sentence)


def usual_swaps(texts: Sequence[Text]) -> Iterator[Trait]:
    """Each was made in two edits, and no edit let those words stand."""
    edited = [text for text in texts if text.version]
    uses = Counter(swap for text in edited for swap in dict.fromkeys(_swaps(text)))
    swaps: dict[str, str] = {}
    for (old, new), count in uses.most_common():
        if count > 1 and not any(style_of(text.version).says(old) for text in edited):
            swaps.setdefault(old, new)
    if swaps:
        yield Trait("swaps", Check(swaps=tuple(swaps.items())[:MOST_SWAPS]))


def _swaps(text: Text) -> Iterator[tuple[str, str]]:
    """A figure or a name that was changed is a fact put right, and holds for no other text."""
    before, after = (_WORD.findall(it.replace("’", "'")) for it in (text.words, text.version))
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for (_, first, last, _, _), (kind, start, end, new_start, new_end) in pairwise(changes):
        old, new = " ".join(before[start:end]), " ".join(after[new_start:new_end])
        is_small = max(end - start, new_end - new_start) <= LONGEST_SWAP and last - first >= WORDS_THAT_ANCHOR
        is_plain = f"{old}{new}".islower() and not re.search(r"\d", old + new)
        if kind == "replace" and is_small and is_plain:
            yield old, new
