"""How far a pattern is trusted. Trust decides what it may do, never how well it matches a query."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from stillhouse.memory.episode import ANONYMOUS, Circle, SourceType, circle_of
from stillhouse.memory.sources import Source

BASE_TRUST: dict[SourceType, float] = {"owner": 1.0, "own": 0.8, "mixed": 0.4, "external": 0.3, "unknown": 0.3}
TRUST_PER_WITNESS = 0.15
OUTSIDE_CEILING = 0.7  # Names are free, so no crowd of outsiders outranks the owner or the agent itself.
CIRCLE_RANK: dict[Circle, int] = {"outside": 0, "own": 1, "owner": 2}


@dataclass(frozen=True)
class Trust:
    score: float
    usable: bool
    """Whether it may enter a prompt whose output can be published unreviewed."""

    def may_close(self, other: "Trust") -> bool:
        return self.usable and self.score >= other.score


OWNERS_WORD = Trust(BASE_TRUST["owner"], usable=True)


def trust_of(source_type: SourceType, sources: Iterable[Source]) -> Trust:
    if circle_of(source_type) != "outside":
        return Trust(BASE_TRUST[source_type], usable=True)
    corroborating = max(witnesses(sources) - 1, 0)
    score = min(BASE_TRUST[source_type] + corroborating * TRUST_PER_WITNESS, OUTSIDE_CEILING)
    return Trust(round(score, 2), usable=corroborating > 0)


def witnesses(sources: Iterable[Source]) -> int:
    """Count the outside sources that share no author and no day.

    Any author in a call could have dictated all that it produced, so a call is one witness however many it saw, and
    two calls with an author in common may be the same voice.
    """
    authors: set[str] = set()
    days: set[date] = set()
    count = 0
    for source in sources:
        voices = source.authors or (ANONYMOUS,)
        if circle_of(source.source_type) == "outside" and authors.isdisjoint(voices) and days.isdisjoint(source.days):
            authors.update(voices)
            days.update(source.days)
            count += 1
    return count


def rank_of(source_type: SourceType) -> int:
    return CIRCLE_RANK[circle_of(source_type)]
