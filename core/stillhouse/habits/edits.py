"""What the owner does again and again in their edits: the sentences that they add, and the words that they swap."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from stillhouse.habits.texts import Text
from stillhouse.habits.traits import FEWEST_USES, Trait
from stillhouse.persona.checks import Check
from stillhouse.text.sentences import sentences
from stillhouse.text.style import style_of
from stillhouse.text.words import phrase, stems

LONGEST_SWAP = 3
MOST_SWAPS = 12
WORDS_THAT_ANCHOR = 2

_WORD = re.compile(r"\w+(?:['-]\w+)*")


def usual_additions(texts: Sequence[Text], known: Sequence[Trait]) -> Iterator[Trait]:
    """Half of the edits must add a sentence in that place. Only one that was used twice may suit any subject."""
    edited = [text for text in texts if text.version]
    # A question or an example has to be about the text, so the model writes those. Thanks need not be.
    forms = [it.check for it in known if it.check.required and it.name not in ("praise", "opening_praise")]
    added = [it for text in edited for it in _added(text) if not any(form.is_kept_by(it[1]) for form in forms)]
    for place in ("opening", "ending", "phrase"):
        uses = Counter(sentence for where, sentence in added if where == place)
        stock = [sentence for sentence, count in uses.most_common(1 if place == "phrase" else None) if count > 1]
        is_usual = uses.total() >= max(FEWEST_USES, len(edited) / 2)
        if stock and is_usual and (place == "phrase" or place not in {it.name for it in known}):
            yield Trait(place, Check.model_validate({f"required_{place}": stock}))


def _added(text: Text) -> Iterator[tuple[str, str]]:
    """The sentences that are not the draft's in other words, each with its place."""
    before = [stems(sentence) for sentence in sentences(text.words)]
    after = [sentence for sentence in sentences(text.version) if any(map(str.isalpha, sentence))]
    for number, sentence in enumerate(after if len(after) > 1 else ()):
        own = stems(sentence)
        is_reworded = len(own) > 1 and any(len(own & theirs) * 2 > len(own) for theirs in before)
        if not is_reworded and phrase(sentence) not in phrase(text.words):
            yield {0: "opening", len(after) - 1: "ending"}.get(number, "phrase"), sentence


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
