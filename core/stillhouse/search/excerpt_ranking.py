"""Ranks excerpts by keyword, by meaning, by their neighbours, and by the period that the query names."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from stillhouse.backends.reranker import Reranker
from stillhouse.llm.vectors import Vector
from stillhouse.memory.excerpts import Excerpts, Placed
from stillhouse.memory.readers import Reader
from stillhouse.memory.vector_table import VectorIndex
from stillhouse.search.ranking import merge
from stillhouse.text.periods import Period, day_of, periods_in

CANDIDATES = 50
MOST_IN_A_PERIOD = 20_000
MOST_PERIODS = 3
NEIGHBOURS = (-2, -1, 1, 2)
NEIGHBOURS_SHARE = 0.4
PERIOD_BONUS = 0.3
OWNERS_BONUS = 0.5
REPEAT_FACTOR = 0.75
REPEATS_COUNTED = 3
RERANKED = 40
WORTH_OF_A_LOGIT = 0.05

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|[Ww]e|[Oo]ur)\b")


class Ranked(NamedTuple):
    number: int
    score: float
    """From 0 to 1, relative to the best."""
    has_keyword: bool
    cosine: float


@dataclass
class ExcerptRanking:
    excerpts: Excerpts
    reader: Reader
    index: VectorIndex
    now: datetime
    as_of: datetime | None = None
    reranker: Reranker | None = None

    def rank(self, query: str, vector: Vector | None, limit: int) -> list[Ranked]:
        """All the candidates, best first, which are at least `limit` if so many match."""
        keywords = self.excerpts.keywords
        match = keywords.match_for(query)
        periods = list(periods_in(query, day_of(self.as_of or self.now)))[:MOST_PERIODS]
        pool = max(limit, CANDIDATES)

        def nearest(most: int, among: Sequence[int] | None = None) -> dict[int, float]:
            return {} if vector is None else self.index.nearest(vector, most, among)

        by_keyword = self._best(lambda most: keywords.ranked(match, most), pool)
        by_meaning = self._best(nearest, pool)
        for within in map(self._within, periods):
            by_keyword |= keywords.ranked(match, pool, within)
            by_meaning |= nearest(pool, within)
        found = by_keyword.keys() | by_meaning.keys()
        placed = self.excerpts.in_use({n + step for n in found for step in (0, *NEIGHBOURS)}, self.reader, self.as_of)
        by_meaning |= nearest(len(placed), sorted(placed.keys() - by_meaning.keys()))
        own = merge(*({n: channel[n] for n in placed if n in channel} for channel in (by_meaning, by_keyword)))
        scores = {number: score + NEIGHBOURS_SHARE * _beside(number, own, placed) for number, score in own.items()}
        weights = dict.fromkeys(scores, 1.0)
        is_personal = bool(_FIRST_PERSON.search(query))
        for number in scores:
            day = day_of(placed[number].at)
            weights[number] *= 1 + PERIOD_BONUS * any(period.first <= day <= period.last for period in periods)
            weights[number] *= 1 + OWNERS_BONUS * (is_personal and placed[number].is_owners)
        scores = {number: score * weights[number] for number, score in scores.items()}
        if self.reranker:
            for number, gain in self._gains(self.reranker, query, dict(_spread(scores, placed))).items():
                scores[number] += gain * weights[number]
        spread = sorted(_spread(scores, placed), key=lambda pair: (-pair[1], pair[0] not in by_keyword, -pair[0]))
        return [Ranked(n, score / (spread[0][1] or 1), n in by_keyword, by_meaning.get(n, -1)) for n, score in spread]

    def _gains(self, reranker: Reranker, query: str, scores: dict[int, float]) -> dict[int, float]:
        """Not scaled to a fixed range, so that a reranker which cannot read the language changes little."""
        best = sorted(scores, key=lambda number: -scores[number])[:RERANKED]
        read = self.excerpts.reader()(sorted(best))
        logits = reranker.scores(query, [excerpt.searched for excerpt in read.values()])
        return {number: (logit - min(logits)) * WORTH_OF_A_LOGIT for number, logit in zip(read, logits, strict=True)}

    def _best(self, channel: Callable[[int], dict[int, float]], limit: int) -> dict[int, float]:
        """The indexes also hold what may not be recalled, so they are asked for more until enough is left."""
        most = limit * 2
        while True:
            found = channel(most)
            kept = self.excerpts.in_use(found, self.reader, self.as_of)
            if len(kept) >= limit or len(found) < most:
                return {number: found[number] for number in list(kept)[:limit]}
            most *= 8

    def _within(self, period: Period) -> list[int]:
        return self.excerpts.between(period.first, period.last, MOST_IN_A_PERIOD)


def _beside(number: int, scores: dict[int, float], placed: dict[int, Placed]) -> float:
    """An answer seldom repeats the words of the question, or of what its speaker said one turn before."""
    neighbours = (number + step for step in NEIGHBOURS if number + step in scores)
    return max((scores[other] for other in neighbours if placed[other].thread == placed[number].thread), default=0)


def _spread(scores: dict[int, float], placed: dict[int, Placed]) -> Iterator[tuple[int, float]]:
    """A question may need several notes or conversations, so each further excerpt of one counts for less."""
    taken = Counter[int]()
    for number in sorted(scores, key=lambda number: -scores[number]):
        thread = placed[number].thread
        yield number, scores[number] * REPEAT_FACTOR ** min(taken[thread], REPEATS_COUNTED)
        taken[thread] += 1
