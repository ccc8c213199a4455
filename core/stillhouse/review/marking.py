"""How code tells the better of two answers. A model is no judge of its own work."""

from collections.abc import Collection, Sequence

from stillhouse.chat import Scene
from stillhouse.memory.cases import Case
from stillhouse.persona.checks import Check
from stillhouse.persona.persona import Persona
from stillhouse.persona.tallies import Verdict
from stillhouse.store.records import digest
from stillhouse.text.words import exact_words


def verdict_on(
    before: str,
    after: str,
    case: Case | None,
    scenes: Sequence[Scene],
    rivals: Collection[str] = (),
    check: Check | None = None,
) -> Verdict:
    """`scenes` are the one without the change and the one with it. The rest are as in a `Situation`."""
    expected = case.expected if case and not scenes[0].publishing else ""  # A comment is no label, however short.
    standards = [(check, True)] if check else _standards(case.wanted if case else "", scenes)

    def mark(answer: str) -> tuple[bool, int, int]:
        kept = sum(standard.is_kept_by(answer) == wanted for standard, wanted in standards)
        return bool(answer), _match(answer, expected), kept

    if mark(before) != mark(after):
        return "fixed" if mark(after) > mark(before) else "broke"
    # Of two wrong answers, the one that is right for other messages is worse, since it passes for right.
    if digest(_said(after)) in rivals and digest(_said(before)) not in rivals:
        return "broke"
    return "same" if expected or check or exact_words(before) == exact_words(after) else "open"


def _said(answer: str) -> str:
    return " ".join(exact_words(answer))


def _match(answer: str, expected: str) -> int:
    """2 for the expected words and no others, 1 for an answer that holds them, and 0 for any other."""
    said = _said(answer)
    return (said == expected) + (f" {expected} " in f" {said} ") if expected else 0


def _standards(wanted: str, scenes: Sequence[Scene]) -> list[tuple[Check, bool]]:
    """Each check, and whether a good answer keeps it. A proposed check counts only beside an answer of the owner's."""
    old, new = ([rule.check for rule in Persona.of(scene.persona).rules if rule.check] for scene in scenes)
    if wanted:
        return [(check, check.is_kept_by(wanted)) for check in dict.fromkeys([*old, *new])]
    return [(check, True) for check in old]
