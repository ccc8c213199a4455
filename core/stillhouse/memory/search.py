"""Hybrid search: candidates by meaning and by keyword, merged."""

from collections.abc import Collection
from datetime import datetime

from stillhouse.llm.vectors import Vector
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import Pattern

CANDIDATES = 50


class Hit(Pattern):
    score: float
    """From 0 to 1, relative to the other candidates for the same query."""


def search(
    memory: Memory, query: str, vector: Vector | None, limit: int, now: datetime, among: Collection[int] | None = None
) -> list[Hit]:
    """Without a vector, keywords alone decide."""
    pool = max(limit, CANDIDATES)
    by_keyword = memory.keywords.best(query, pool, among)
    by_meaning: dict[int, float] = {}
    if vector is not None:
        by_meaning = memory.index.nearest(vector, pool, among)
        by_meaning |= memory.index.nearest(vector, pool, by_keyword.keys() - by_meaning.keys())
    scores = _merge(by_meaning, by_keyword)
    best = sorted(scores, key=lambda number: (-scores[number], number not in by_keyword, number))[:limit]
    return [Hit(**dict(memory.patterns.get(number, now)), score=round(scores[number], 4)) for number in best]


def _merge(cosines: dict[int, float], keyword_scores: dict[int, float]) -> dict[int, float]:
    """Each channel is worth half, so the best keyword match is never below a match by meaning alone."""
    lowest, highest = min(cosines.values(), default=0), max(cosines.values(), default=0)
    top = max(keyword_scores.values(), default=0)
    scores = {
        number: (cosine - lowest) / (highest - lowest) / 2 if highest > lowest else 0.5
        for number, cosine in cosines.items()
    }
    for number, score in keyword_scores.items():
        scores[number] = scores.get(number, 0) + score / top / 2
    return scores
