"""What a proposal rests on, and whether that is enough."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations

from stillhouse.memory.episode import ANONYMOUS, SourceType, shown_name
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.persona.files import text_node
from stillhouse.store.lineage import ancestors
from stillhouse.store.records import Record
from stillhouse.text.sentences import whole_sentences

LEAST_AUTHORS = 3
LEAST_OUTSIDE_DAYS = 2


class Evidence(Record):
    id: str
    """A pattern, a case, a rated answer, or a file of the persona."""
    text: str
    source_type: SourceType
    trust_score: float
    authors: tuple[str, ...] = ()
    days: tuple[date, ...] = ()
    remark: str = ""
    """How the texts behind it went."""
    is_cited: bool = False
    """Whether the model pointed to it, where it is asked to."""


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
    cited = list(filter(None, (memory.episodes.load(episode) for support in supports for episode in support.episodes)))
    evidence = Evidence(
        id=pattern.id,
        text=pattern.text,
        source_type=pattern.source_type,
        trust_score=memory.grounds.trust(number).score,
        authors=tuple(sorted({shown_name(author) for support in supports for author in support.source.authors})),
        days=tuple(sorted({logged.day for logged in cited})),
        remark=", ".join(sorted(set(_outcomes(cited)))),
    )
    outside = (support.source for support in supports if support.source.source_type in ("external", "mixed"))
    return Witnessed(evidence=evidence, calls=[frozenset(source.authors or [ANONYMOUS]) for source in outside])


def file_evidence(memory: Memory, path: str, text: str) -> Evidence:
    """A file is trusted as far as the weakest pattern that it came from. One written by hand is the owner's word."""
    origins = memory.patterns.numbers_among(ancestors(memory.database, [text_node(text)]))
    weakest = min(origins, key=lambda number: memory.grounds.trust(number).score, default=None)
    if weakest is None:
        return Evidence(id=path, text=path, source_type="owner", trust_score=OWNERS_WORD.score)
    source_type = memory.patterns.source_type(weakest)
    return Evidence(id=path, text=path, source_type=source_type, trust_score=memory.grounds.trust(weakest).score)


def without_cut_off(items: Sequence[Witnessed]) -> list[Witnessed]:
    """An imported row may stop in mid-sentence. A missing stop shows that only where most rows have one."""
    imported = {item.evidence.id: item.evidence.text for item in items if item.standing == "imported"}
    unstopped = {name: text for name, text in imported.items() if whole_sentences(text, len(text)) != text}
    is_unusual = len(unstopped) * 2 < len(imported)
    cut = {name for name, text in unstopped.items() if is_unusual or text.endswith((",", ";", ":", "("))}
    return [item for item in items if item.evidence.id not in cut]


def shortfall(items: Sequence[Witnessed], least: int) -> tuple[str, str]:
    """Why this evidence is not enough: the name that it is counted under, and what it lacks."""
    outside = [item for item in items if item.standing == "outside"]
    calls = {call for item in outside for call in item.calls}
    authors = set[str]().union(*calls)
    if len(items) < least:
        return "too_little_new_evidence", f"{least - len(items)} more pattern(s)"
    if len(days_of([item.evidence for item in outside or items])) < LEAST_OUTSIDE_DAYS or not outside:
        return "too_few_days", "evidence from a second day"
    if len(authors) < LEAST_AUTHORS:
        return "too_few_authors", f"{LEAST_AUTHORS - len(authors)} more outside author(s)"
    if not _takes_three_authors(calls):
        return "too_few_authors", f"separate sources: it has {len(authors)} authors, but two could have steered it all"
    return "too_few_days", "imported evidence from a second day"


def _outcomes(episodes: Sequence[Logged]) -> Iterator[str]:
    """In our own words, since they reach a prompt unfenced."""
    for passage in (passage for logged in episodes for passage in logged.episode.passages):
        if (passage.role, passage.voice) == ("rating", "owner"):
            yield "rated good" if passage.text == "good" else "rated bad"
        if (passage.role, passage.voice) == ("reception", "own"):
            yield "well received" if passage.text.startswith("well") else "badly received"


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
