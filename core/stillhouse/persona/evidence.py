"""What a proposal rests on, and whether that is enough."""

from collections.abc import Sequence
from datetime import date
from itertools import combinations

from stillhouse.memory.episode import ANONYMOUS, SourceType, shown_name
from stillhouse.memory.memory import Memory
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.store.records import Record

LEAST_AUTHORS = 3
LEAST_OUTSIDE_DAYS = 2


class Evidence(Record):
    id: str
    """A pattern, a rated answer, or a file of the persona."""
    text: str
    source_type: SourceType
    trust_score: float
    authors: tuple[str, ...] = ()
    days: tuple[date, ...] = ()


class Witnessed(Record):
    evidence: Evidence
    calls: list[frozenset[str]]
    """For each outside call behind it, every author whom that call saw."""

    @property
    def standing(self) -> str:
        source_type = self.evidence.source_type
        if source_type == "own" or self.evidence.trust_score == OWNERS_WORD.score:
            return "inside"
        return "imported" if source_type == "unknown" else "outside"


def witnessed(memory: Memory, number: int) -> Witnessed:
    [pattern] = memory.patterns.texts([number])
    supports = memory.grounds.supports(number) or [memory.grounds.origin(number)]
    cited = (memory.episodes.load(episode) for support in supports for episode in support.episodes)
    evidence = Evidence(
        id=pattern.id,
        text=pattern.text,
        source_type=pattern.source_type,
        trust_score=memory.grounds.trust(number).score,
        authors=tuple(sorted({shown_name(author) for support in supports for author in support.source.authors})),
        days=tuple(sorted({logged.day for logged in cited if logged})),
    )
    outside = (support.source for support in supports if support.source.source_type in ("external", "mixed"))
    return Witnessed(evidence=evidence, calls=[frozenset(source.authors or [ANONYMOUS]) for source in outside])


def admissible(items: Sequence[Witnessed]) -> list[Evidence]:
    """Leave out the outside evidence unless it has three authors and two days, and the imported unless two days."""
    passes = {"inside": True}
    for standing in ("imported", "outside"):
        group = [item for item in items if item.standing == standing]
        passes[standing] = len(days_of([item.evidence for item in group])) >= LEAST_OUTSIDE_DAYS
    calls = {call for item in items if item.standing == "outside" for call in item.calls}
    passes["outside"] = passes["outside"] and _takes_three_authors(calls)
    return [item.evidence for item in items if passes[item.standing]]


def days_of(evidence: Sequence[Evidence]) -> set[date]:
    return {day for item in evidence for day in item.days}


def _takes_three_authors(calls: set[frozenset[str]]) -> bool:
    """Any author in a call could have dictated all that it produced, so no two may be in every call between them."""
    authors = set[str]().union(*calls)
    return len(authors) >= LEAST_AUTHORS and not any(
        all(first in call or second in call for call in calls) for first, second in combinations(authors, 2)
    )
