"""Stock phrases: what the agent says far more often than other people do."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from stillhouse.habits.contrasts import Finding
from stillhouse.habits.texts import Text
from stillhouse.habits.traits import phrases_in
from stillhouse.persona.checks import Check
from stillhouse.text.style import style_of

FEWEST_TEXTS = 30
FEWEST_USES = 10
LEAST_SHARE = 0.1
TIMES_AS_OFTEN = 5
FEWEST_WORDS = 3
"""A shorter phrase is more often its subject than its tic."""
MOST_PHRASES = 5


def tics(texts: Sequence[Text], wanted: Sequence[str]) -> Finding | None:
    """Others' use is judged by what these texts answered. No phrase of the `wanted` texts is a tic."""
    if len(texts) < FEWEST_TEXTS:
        return None
    heard = [phrases_in(text.heard) for text in texts]
    uses = Counter(it for text, theirs in zip(texts, heard, strict=True) for it in phrases_in(text.words) - theirs)
    others = Counter(phrase for theirs in heard for phrase in theirs)
    # A short post has less room for any phrase, so the two are compared word for word.
    ours, theirs = sum(len(text.words) for text in texts), sum(len(text.heard) for text in texts)
    spared = {phrase for text in wanted for phrase in phrases_in(text)}
    chosen: list[str] = []
    for phrase in sorted(uses, key=lambda phrase: (-uses[phrase], -len(phrase), phrase)):
        if uses[phrase] < max(FEWEST_USES, LEAST_SHARE * len(texts)) or len(chosen) == MOST_PHRASES:
            break
        is_ours = uses[phrase] * theirs >= TIMES_AS_OFTEN * others[phrase] * ours
        is_new = not any(_pairs(phrase) & _pairs(earlier) for earlier in chosen)
        if len(phrase.split()) >= FEWEST_WORDS and is_ours and is_new and phrase not in spared:
            chosen.append(phrase)
    if not chosen:
        return None
    counts = ", ".join(f'"{phrase}" in {uses[phrase]:,}' for phrase in chosen)
    answered = [text.heard for text in texts if text.heard]
    by_others = sum(any(map(style_of(text).says, chosen)) for text in answered)
    beside = f" Of {len(answered):,} texts by others, {by_others:,} have any of these." if answered else ""
    check = Check(banned_phrase=tuple(chosen))
    against = [text.as_published for text in reversed(texts) if not check.is_kept_by(text.published)]
    return Finding(
        "no_stock_phrases", check, f"Of its last {len(texts):,} public texts, it says {counts}.{beside}", against
    )


def _pairs(phrase: str) -> set[tuple[str, str]]:
    return set(pairwise(phrase.split()))
