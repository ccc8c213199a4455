"""A flat map of the patterns: they are grouped by meaning, and drawn on the plane that best parts the groups."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stillhouse.llm.vectors import Matrix
from stillhouse.memory.memory import Memory
from stillhouse.text.words import telling_terms

SIZE = (800, 600)
MOST_PLACES = 3000
MOST_REGIONS = 8
MOST_SAMPLED = 800
ROUNDS = 10
TEXTS_THAT_NAME_A_REGION = 20
NAME_TERMS = 3
SHORTEST_TERM = 4  # Bytes, so that two Chinese characters are enough.


class Place(NamedTuple):
    id: str
    text: str
    x: int
    y: int
    """Within `SIZE`."""


@dataclass(frozen=True)
class Region:
    terms: list[str]
    """What its patterns say more often than the others do."""
    places: list[Place]
    """The most typical first."""


def map_regions(memory: Memory) -> list[Region]:
    """Of the strongest live patterns that have a vector. The largest region comes first."""
    numbers, matrix = memory.vectors.matrix(sorted(memory.patterns.strongest()[:MOST_PLACES]))
    if not numbers:
        return []
    matrix -= matrix.mean(axis=0)
    sample = matrix[:: math.ceil(len(numbers) / MOST_SAMPLED)]
    centres = _centres(sample, min(len(numbers), max(3, min(len(numbers) // 6, MOST_REGIONS))))
    nearness = matrix @ centres.T
    points = zip(memory.patterns.texts(numbers), _flattened(matrix, centres), strict=True)
    places = [Place(pattern.id, pattern.text, x, y) for pattern, (x, y) in points]
    groups: dict[int, list[Place]] = {}
    region_of = nearness.argmax(axis=1).tolist()
    for row in np.argsort(-nearness.max(axis=1), kind="stable").tolist():
        groups.setdefault(region_of[row], []).append(places[row])
    return _named(sorted(groups.values(), key=len, reverse=True))


def _centres(matrix: Matrix, count: int) -> Matrix:
    """Spherical k-means. Each starting point is the least like those before it, so the map is the same each time."""
    centres = matrix[:1]
    while len(centres) < count:
        centres = np.vstack([centres, matrix[(matrix @ centres.T).max(axis=1).argmin()]])
    for _ in range(ROUNDS):
        centres = np.eye(count, dtype=np.float32)[(matrix @ centres.T).argmax(axis=1)].T @ matrix
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
    return centres


def _flattened(matrix: Matrix, centres: Matrix) -> list[list[int]]:
    axes = np.linalg.svd(np.vstack([centres, np.zeros_like(centres)]), full_matrices=False).Vh[:2]
    points = matrix @ axes.T
    low = points.min(axis=0)
    high = points.max(axis=0)
    scaled = 0.5 + (points - (low + high) / 2) / np.maximum(high - low, 1e-3)
    return list((scaled * SIZE).astype(int).tolist())


def _named(groups: list[list[Place]]) -> list[Region]:
    counts = [
        Counter(term for place in group[:TEXTS_THAT_NAME_A_REGION] for term in _terms(place.text)) for group in groups
    ]
    everywhere = sum(counts, Counter[str]())

    def name(here: Counter[str]) -> list[str]:
        return sorted(here, key=lambda term: (-(here[term] ** 2) / everywhere[term], term))[:NAME_TERMS]

    return [Region(name(here), group) for here, group in zip(counts, groups, strict=True)]


def _terms(text: str) -> set[str]:
    return {term for term in telling_terms(text) if term.isalpha() and len(term.encode()) >= SHORTEST_TERM}
