"""Chooses the cases for a message."""

from collections.abc import Sequence
from datetime import datetime

from stillhouse.llm.vectors import Vector
from stillhouse.memory.cases import Case, Cases, key_of
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.text.figures import figures
from stillhouse.text.sentences import is_question
from stillhouse.text.words import exact_words, telling_terms, words

LEAST_LIKENESS = 0.35
MARGIN = 0.05
"""A case that is this much further than the nearest would only distract from it."""
CLOSE = 0.5
TWINS = 0.8
FEWEST_FOR_A_CONVENTION = 3

_YES_OR_NO = frozenset(("yes", "no"))
_ASKING = frozenset(("who", "where", "why"))  # "When" is as often put as "what time".


def nearest_cases(cases: Cases, vectors: TextVectors, message: str, vector: Vector, limit: int) -> list[Case]:
    """The nearest first."""
    questions = cases.questions()
    likeness = dict(zip(questions, vectors.likeness_to(vector, questions), strict=True))
    near = sorted((it for it in questions if likeness[it] >= LEAST_LIKENESS), key=lambda it: -likeness[it])
    by_key = {key_of(question): likeness[question] for question in reversed(near[: limit + 1])}
    nearness: dict[Case, float] = {}
    for case in cases.holding(near[: limit + 1]):
        nearness[case] = by_key[key_of(case.question)]
        for earlier in [earlier for earlier in nearness if _overrules(case, earlier, message, vectors)]:
            nearness[case] = max(nearness[case], nearness.pop(earlier))
    least = max(nearness.values(), default=0) - MARGIN
    found = [case for case in reversed(nearness) if nearness[case] >= least]
    return sorted(found, key=lambda case: -nearness[case])[:limit]


def settle(nearest: Sequence[Case], message: str, cases: Cases, *, has_notes: bool) -> bool:
    """Whether they give the very answer: to this question, or a short one that the owner wants for several.

    An answer that was wanted only once may be a fact about something else, such as another animal's dose.
    """
    first = nearest[0] if nearest else None
    if not (first and first.wanted and first.from_owner) or first.authors:
        return False
    if key_of(first.question) == key_of(message):
        return first.is_correction and all(not case.comment for case in nearest[1:])
    if not first.expected or any(case.expected != first.expected for case in nearest):
        return False
    # What a loaf costs is much like a complaint about a loaf, and is answered by a note.
    return _is_a_convention(first, cases) and not (has_notes and is_question(message))


def labels_for(nearest: Sequence[Case], vector: Vector, cases: Cases, vectors: TextVectors) -> list[str]:
    """The labels that the owner sorts such messages under, if that is all that they want for them.

    Left free, a small model puts its own idea of a label before the owner's. A figure or a yes is a fact, not a label.
    """

    def is_a_label(case: Case) -> bool:
        is_a_fact = bool(figures(case.wanted)) or not _YES_OR_NO.isdisjoint(words(case.wanted)[:1])
        return bool(case.expected) and not (is_a_fact or case.authors) and _is_a_convention(case, cases)

    if not (nearest and all(map(is_a_label, nearest))) or vectors.likeness_to(vector, [nearest[0].question])[0] < CLOSE:
        return []
    return list(dict.fromkeys(case.wanted for case in nearest))


def _is_a_convention(case: Case, cases: Cases) -> bool:
    return len({key_of(other.question) for other in cases.wanting(case.wanted)}) >= FEWEST_FOR_A_CONVENTION


def may_be_outdated(case: Case, noted: Sequence[datetime], said: Sequence[datetime]) -> bool:
    """A later note may overrule any case. What was only said later may overrule a fact, but not a way of answering."""
    holds_a_fact = bool(figures(case.wanted)) or not (case.is_correction or case.expected)
    return any(at > case.at for at in (*noted, *(said if holds_a_fact else ())))


def _overrules(later: Case, earlier: Case, message: str, vectors: TextVectors) -> bool:
    """Whether it is the same question in other words, with another answer. A cat's dose is very like a dog's, so the
    later one must also have every word that the earlier shares with the message.
    """
    is_a_conflict = later.wanted and earlier.wanted and exact_words(later.wanted) != exact_words(earlier.wanted)
    if not (is_a_conflict and _stems(earlier.question) & _stems(message) <= _stems(later.question)):
        return False
    return vectors.likeness(later.question, [earlier.question])[0] >= TWINS


def _stems(text: str) -> set[str]:
    return {term.removesuffix("s") for term in telling_terms(text)} | {
        word for word in exact_words(text) if word in _ASKING or not word.isalnum()
    }
