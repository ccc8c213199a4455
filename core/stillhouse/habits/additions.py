"""Sentences that the owner keeps putting before or after a text, in varied words, such as thanks or an offer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from stillhouse.habits.texts import Text
from stillhouse.habits.traits import FEWEST_USES, Trait
from stillhouse.persona.checks import Check
from stillhouse.text.sentences import sentences
from stillhouse.text.words import stems

_ENDS = {"opening": 0, "ending": -1}


def usual_additions(texts: Sequence[Text], known: Sequence[Trait]) -> Iterator[Trait]:
    """Half of the edits must add one with the same word. Only one that was used twice is taken to suit any subject."""
    edited = [text for text in texts if text.version]
    demands = [it.check for it in known if not it.check.is_kept_by("")]
    for name, end in _ENDS.items():
        found = filter(None, (_added(text, end) for text in edited))
        added = [sentence for sentence in found if not any(check.is_kept_by(sentence) for check in demands)]
        uses = Counter(stem for sentence in added for stem in stems(sentence))
        shared = {stem for stem, count in uses.items() if count >= max(FEWEST_USES, len(edited) / 2)}
        for sentence, count in Counter(it for it in added if shared & stems(it)).most_common(1):
            if count > 1 and name not in {it.name for it in known}:
                yield Trait(name, Check.model_validate({f"required_{name}": sentence}))


def _added(text: Text, end: int) -> str:
    before, after = sentences(text.words), sentences(text.version)
    if not before or len(after) < 2:
        return ""
    sentence = after[end]
    is_reworded = len(stems(sentence) & stems(before[end])) * 2 > len(stems(sentence))
    return "" if is_reworded or sentence in text.words else sentence
