"""Ranks excerpts: by keyword and meaning, by their neighbours, by what the question names, and by the reranker."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from stillhouse.backends.reranker import Reranker
from stillhouse.llm.vectors import Vector
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.excerpts import Placed
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.recall.gate import fuse
from stillhouse.recall.indexes import SearchIndex
from stillhouse.recall.naming import Name, names_in
from stillhouse.recall.query import TURN_CHARACTERS, Query
from stillhouse.text.languages import is_english
from stillhouse.text.periods import day_of

CANDIDATES = 50
NEIGHBOURS = (-2, -1, 1, 2)
NEIGHBOURS_SHARE = 0.4
CONTEXT_SHARE = 0.5
EARLIER_BONUS = 0.15
NAME_BONUS = 0.3
CARRIED_BONUS = 0.15
OWNERS_BONUS = 0.5
REPEAT_FACTOR = 0.6
REPEATS_COUNTED = 3
RERANKED = 30
WORTH_OF_A_LOGIT = 0.05
TURNS_WITH_NAMES = 100


@dataclass
class Ranked:
    number: int
    placed: Placed
    score: float
    """From 0 to 1, relative to the best."""
    cosine: float
    has_keyword: bool
    names: int = 0
    """How many of the question's names it falls under."""
    logit: float | None = None
    """The reranker's, if that has read it."""


@dataclass
class Ranking:
    """For one question. Use it within one transaction."""

    memory: Memory
    reader: Reader
    index: SearchIndex
    query: Query
    vectors: Sequence[Vector | None]
    """Of the query's own words, and of those in context."""
    now: datetime
    as_of: datetime | None = None
    reranker: Reranker | None = None
    names: list[Name] = field(default_factory=list)

    @cached_property
    def read(self) -> Callable[[Collection[int]], dict[int, Excerpt]]:
        return self.memory.excerpts.reader(self.reader)

    @cached_property
    def within(self) -> list[int] | None:
        return None if self.query.within is None else self.memory.notes.in_documents(self.query.within)

    def in_use(self, numbers: Collection[int]) -> dict[int, Placed]:
        wanted = numbers if self.within is None else set(numbers).intersection(self.within)
        return self.memory.excerpts.in_use(wanted, self.reader, self.as_of)

    def rank(self, limit: int = 0) -> list[Ranked]:
        """All the candidates, best first, which are at least `limit` if so many match."""
        placed, carried = self._candidates(max(limit, CANDIDATES))
        ranked = self._scored(placed)
        weights = self._weights(ranked, carried)
        for item in ranked:
            item.score *= weights[item.number]
        best = sorted(_spread(ranked), key=lambda pair: -pair[1])[: max(limit * 2, RERANKED)]
        self._rerank([item for item, _ in best], weights)
        for item, score in list(_spread(ranked)):
            item.score = score
        ranked.sort(key=lambda item: (-item.score, not item.has_keyword, -item.number))
        top = ranked[0].score if ranked else 0
        for item in ranked:
            item.score /= top or 1
        return ranked

    @cached_property
    def _wordings(self) -> list[tuple[str, Vector | None]]:
        """The keywords and the vector of each."""
        texts = dict(zip([self.query.own_words, self.query.in_context], self.vectors, strict=True))
        return [(self.memory.excerpts.keywords.match_for(text), vector) for text, vector in texts.items()]

    @cached_property
    def _earlier(self) -> str:
        said = " ".join(text[:TURN_CHARACTERS] for text in self.query.asked_before[-TURNS_WITH_NAMES:])
        return self.memory.excerpts.keywords.match_for(said) if said else ""

    def _candidates(self, pool: int) -> tuple[dict[int, Placed], list[Name]]:
        """Also the names that the conversation last had, if this message has none."""
        query = self.query
        placed = self._found(pool, self.within)
        placed |= self._best(lambda most: self.memory.excerpts.keywords.ranked(self._earlier, most), pool // 5)
        files = {file for it in placed.values() for file in it.files}
        today = day_of(self.as_of or self.now)
        self.names = names_in(self.memory, query.own_words, files, today)
        carried: list[Name] = []
        for text in reversed(query.asked_before[-TURNS_WITH_NAMES:]):
            carried = carried or names_in(self.memory, text[:TURN_CHARACTERS], files, today)
        if query.is_a_follow_up:
            kinds = {name.kind for name in self.names}
            self.names += [name for name in carried if name.kind not in kinds]
        for name in (name for name in self.names if name.numbers):
            placed |= self._found(pool, sorted(name.numbers))
        placed = self.in_use({number + step for number in placed for step in (0, *NEIGHBOURS)})
        strict = [name for name in self.names if name.is_strict and not name.numbers.isdisjoint(placed)]
        kept = {n: it for n, it in placed.items() if not strict or any(n in name.numbers for name in strict)}
        return kept, [name for name in carried if name not in self.names]

    def _found(self, pool: int, among: Sequence[int] | None) -> dict[int, Placed]:
        found: dict[int, Placed] = {}
        for match, vector in self._wordings:
            found |= self._best(lambda most: self.memory.excerpts.keywords.ranked(match, most, among), pool)  # noqa: B023
            found |= self._best(lambda most: self._nearest(vector, most, among), pool)  # noqa: B023
        return found

    def _nearest(self, vector: Vector | None, most: int, among: Sequence[int] | None) -> dict[int, float]:
        return {} if vector is None else self.index.nearest(vector, most, among)

    def _best(self, channel: Callable[[int], dict[int, float]], limit: int) -> dict[int, Placed]:
        """The indexes also hold what may not be recalled, so they are asked for more until enough is left."""
        most = limit * 2
        while True:
            found = channel(most)
            kept = self.in_use(found)
            if len(kept) >= limit or len(found) < most:
                return {number: kept[number] for number in [number for number in found if number in kept][:limit]}
            most *= 8

    def _scored(self, placed: dict[int, Placed]) -> list[Ranked]:
        numbers = sorted(placed)
        own = Counter[int]()
        cosines: dict[int, float] = {}
        with_keywords: set[int] = set()
        shares = [1 - CONTEXT_SHARE, CONTEXT_SHARE] if len(self._wordings) > 1 else [1]
        for (match, vector), share in zip(self._wordings, shares, strict=True):
            by_keyword = self.memory.excerpts.keywords.ranked(match, len(numbers), numbers)
            by_meaning = self._nearest(vector, len(numbers), numbers)
            own.update({number: score * share for number, score in fuse(by_meaning, by_keyword).items()})
            cosines = {n: max(cosine, cosines.get(n, -1)) for n, cosine in by_meaning.items()}
            with_keywords.update(by_keyword)
        return [
            Ranked(
                n, placed[n], score + NEIGHBOURS_SHARE * _beside(n, own, placed), cosines.get(n, -1), n in with_keywords
            )
            for n, score in own.items()
        ]

    def _weights(self, ranked: Sequence[Ranked], carried: Sequence[Name]) -> dict[int, float]:
        """These only multiply, so they decide between excerpts that match, and never make one match."""
        numbers = [item.number for item in ranked]
        earlier = fuse({}, self.memory.excerpts.keywords.ranked(self._earlier, len(numbers), numbers), worth=1)
        weights = {}
        for item in ranked:
            item.names = sum(name.holds(item.number, item.placed) for name in self.names)
            weight = 1 + NAME_BONUS * item.names + EARLIER_BONUS * earlier.get(item.number, 0)
            weight += CARRIED_BONUS * any(name.holds(item.number, item.placed) for name in carried)
            weights[item.number] = weight * (1 + OWNERS_BONUS * (self.query.is_personal and item.placed.is_owners))
        return weights

    def _rerank(self, best: Sequence[Ranked], weights: dict[int, float]) -> None:
        """It knows only English, and would put a passage in another language last."""
        question = self.query.in_context
        if not (self.reranker and is_english(question)):
            return
        read = self.read(sorted(item.number for item in best))
        texts = {number: excerpt.searched for number, excerpt in read.items()}
        if sum(map(is_english, texts.values())) * 2 <= len(texts):
            return
        logits = dict(zip(texts, self.reranker.scores(question, list(texts.values())), strict=True))
        for item in (item for item in best if item.number in logits):
            item.logit = logits[item.number]
            item.score += (item.logit - min(logits.values())) * WORTH_OF_A_LOGIT * weights[item.number]


def _beside(number: int, scores: Counter[int], placed: dict[int, Placed]) -> float:
    """An answer seldom repeats the words of the question, or of what its speaker said one turn before."""
    neighbours = (number + step for step in NEIGHBOURS if number + step in scores)
    return max((scores[other] for other in neighbours if placed[other].thread == placed[number].thread), default=0)


def _spread(ranked: Sequence[Ranked]) -> Iterator[tuple[Ranked, float]]:
    """A question may need several notes or conversations, so each further excerpt of one counts for less."""
    taken = Counter[int]()
    for item in sorted(ranked, key=lambda item: -item.score):
        yield item, item.score * REPEAT_FACTOR ** min(taken[item.placed.thread], REPEATS_COUNTED)
        taken[item.placed.thread] += 1
