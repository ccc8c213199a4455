"""How the embedded index holds its vectors in memory."""

import numpy as np
from numpy.typing import NDArray

from stillhouse.llm.vectors import Matrix, Vector

SCANNED_IN_FULL = 20_000
SHORTLIST = 2_000
SHORTLIST_FOR_EACH_HIT = 10
SCANNED_AT_ONCE = 256  # So many fit the processor's cache.

Numbers = NDArray[np.int64]


class ExactRows:
    """For patterns, whose runs must give the same cosines every time."""

    def __init__(self, capacity: int, dimensions: int) -> None:
        self.capacity = capacity
        self._matrix = np.zeros((capacity, dimensions), np.float32)

    def put(self, start: int, vectors: Matrix) -> None:
        self._matrix[start : start + len(vectors)] = vectors

    def get(self, start: int, end: int) -> Matrix:
        return self._matrix[start:end]

    def nearest(self, rows: Numbers, vector: Vector, limit: int) -> tuple[Numbers, Vector]:
        """The places in `rows` of those that may be the nearest, and their cosines."""
        matrix = self._matrix[: rows.max() + 1]
        # Gathering rows copies them, so it pays only for a few.
        return np.arange(len(rows)), matrix[rows] @ vector if len(rows) * 10 < len(matrix) else (matrix @ vector)[rows]


class SmallRows:
    """For excerpts, of which there can be millions: a byte for each dimension, and a bit for its sign."""

    def __init__(self, capacity: int, dimensions: int) -> None:
        self.capacity = capacity
        self._bytes = np.zeros((capacity, dimensions), np.int8)
        self._scales = np.zeros(capacity, np.float32)
        self._signs = np.zeros((-(-dimensions // 64), capacity), np.uint64)

    def put(self, start: int, vectors: Matrix) -> None:
        rows = slice(start, start + len(vectors))
        self._scales[rows] = np.abs(vectors).max(axis=1) / 127
        self._bytes[rows] = np.round(vectors / self._scales[rows, None])
        self._signs[:, rows] = _signs_of(vectors).T

    def get(self, start: int, end: int) -> Matrix:
        return self._bytes[start:end] * self._scales[start:end, None]

    def nearest(self, rows: Numbers, vector: Vector, limit: int) -> tuple[Numbers, Vector]:
        """Among very many, only those that share the most signs with the vector get their cosine worked out."""
        places = np.arange(len(rows))
        wanted = max(SHORTLIST, limit * SHORTLIST_FOR_EACH_HIT, len(rows) // 100)
        if len(rows) > max(SCANNED_IN_FULL, wanted):
            differing = np.zeros(rows.max() + 1, np.uint16)
            for held, asked in zip(self._signs, _signs_of(vector[None])[0], strict=True):
                differing += np.bitwise_count(held[: len(differing)] ^ asked)
            places = np.argpartition(differing[rows], wanted)[:wanted]
        chosen = rows[places]
        parts = (chosen[start : start + SCANNED_AT_ONCE] for start in range(0, len(chosen), SCANNED_AT_ONCE))
        products = [self._bytes[part].astype(np.float32) @ vector for part in parts]
        return places, np.concatenate(products) * self._scales[chosen]


def _signs_of(vectors: Matrix) -> NDArray[np.uint64]:
    return np.packbits(np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64))), axis=1).view(np.uint64)
