"""Ranks patterns, and takes those that bear on a question."""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache, partial

from stillhouse.llm.vectors import Vector
from stillhouse.memory.episode import ANONYMOUS, circle_of
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.memory.vector_table import VectorIndex
from stillhouse.recall.evidence import OWNERS_LABEL, UNCORROBORATED, Evidence
from stillhouse.recall.gate import fuse
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt

PATTERN_CHARACTERS = 2000
CANDIDATES = 50
HITS_WITH_CONTEXT = 5
CONTEXT_LIKENESS = 0.2
CONTEXT_SHARE = 0.5


class Hit(Pattern):
    score: float
    """From 0 to 1, relative to the other candidates for the same query."""


def rank(
    memory: Memory,
    reader: Reader,
    query: str,
    vector: Vector | None,
    limit: int,
    now: datetime,
    among: Collection[int] | None = None,
    index: VectorIndex | None = None,
) -> list[Hit]:
    """Without a vector, keywords alone decide."""
    pool = max(limit, CANDIDATES)
    all_allowed = cache(partial(memory.audiences.patterns_for, reader, among))

    def best_of(channel: Callable[[int, Collection[int] | None], dict[int, float]]) -> dict[int, float]:
        """Listing all that the reader may see is slow, and needless if enough of the best are among them."""
        most = pool if reader is Reader.OWNER else pool * 2
        found = channel(most, among)
        allowed = list(memory.audiences.patterns_for(reader, found) or ())
        if len(allowed) < pool and len(found) == most:
            return channel(pool, all_allowed())
        return {number: found[number] for number in allowed[:pool]}

    by_keyword = best_of(partial(memory.keywords.best, query))
    by_meaning: dict[int, float] = {}
    if vector is not None:
        index = index or memory.index
        by_meaning = best_of(partial(index.nearest, vector))
        by_meaning |= index.nearest(vector, pool, by_keyword.keys() - by_meaning.keys())
    scores = fuse(by_meaning, by_keyword)

    def ranked() -> list[int]:
        return sorted(scores, key=lambda number: (-scores[number], number not in by_keyword, number))

    scores |= _with_context(memory, scores, [number for number in ranked()[:HITS_WITH_CONTEXT] if number in by_keyword])
    return [Hit(**vars(memory.patterns.get(n, now)), score=round(scores[n], 4)) for n in ranked()[:limit]]


def _with_context(memory: Memory, scores: dict[int, float], best: list[int]) -> dict[int, float]:
    """Lift a candidate that was learned just before or after a top hit, and is on its subject.

    Consecutive lessons and notes often continue one thought, and only the first repeats the words that name it.
    """
    pairs = [(hit, other) for hit in best for other in (hit - 1, hit + 1) if other in scores]
    lifted: dict[int, float] = {}
    stored = memory.vectors.active() if pairs else None
    if stored:
        for hit, other in pairs:
            first = memory.vectors.get(hit)
            second = memory.vectors.get(other)
            if first is not None and second is not None and first @ second >= stored.space.cosine_at(CONTEXT_LIKENESS):
                score = scores[other] + (1 - scores[other]) * scores[hit] * CONTEXT_SHARE
                lifted[other] = max(score, lifted.get(other, 0))
    return lifted


def as_evidence(memory: Memory, hit: Hit, why: str, *, with_date: bool) -> Evidence:
    authors = tuple[str, ...]()
    if hit.trust_score == OWNERS_WORD.score:
        label = OWNERS_LABEL
    elif circle_of(hit.source_type) == "own":
        label = "your own finding"
    else:
        label = f"from others, {'corroborated' if hit.usable else UNCORROBORATED}"
        authors = memory.grounds.origin(memory.patterns.number_of(hit.id)).source.authors or (ANONYMOUS,)
    return Evidence(
        kind="pattern",
        id=hit.id,
        why=why,
        text=excerpt(hit.text, PATTERN_CHARACTERS),
        label=", ".join([label, *["disputed"] * bool(hit.disputes), *[str(day_of(hit.valid_from))] * with_date]),
        at=hit.valid_from,
        authors=authors,
        is_owners=hit.source_type == "owner",
    )


def only_restates(memory: Memory, hit: Hit, shown: Collection[str]) -> bool:
    """Whether it was drawn from nothing but notes that are in the prompt word for word."""
    supports = memory.grounds.supports(memory.patterns.number_of(hit.id))
    episodes = {episode for support in supports for episode in support.episodes}
    return bool(episodes) and episodes <= set(shown) and not hit.disputes
