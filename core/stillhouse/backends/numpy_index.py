"""The embedded vector index: an exact scan of a matrix whose rows are pattern numbers."""

from collections.abc import Collection
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from stillhouse.llm import vectors
from stillhouse.llm.vectors import Vector
from stillhouse.memory.vector_table import StoredSpace, VectorTable
from stillhouse.store.database import Database

SPARE_ROWS = 4096  # Untouched rows take no memory, and spare us a copy for each new pattern.


class LoadedVectors:
    """The matrix in memory. A server's threads share one, each with its own connection to the database."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._reset(None)

    def nearest(
        self, database: Database, vector: Vector, limit: int, among: Collection[int] | None
    ) -> dict[int, float]:
        with self._lock:
            rows = self._catch_up(database)
            if among is None:
                numbers = np.flatnonzero((self._embedded & self._live)[:rows])
            else:
                numbers = np.fromiter(among, np.int64, len(among))
                numbers = np.sort(numbers[self._embedded[numbers]])
            matrix = self._matrix[:rows]
        if not len(numbers):
            return {}
        # Gathering rows copies them, so it pays only for a few.
        cosines = matrix[numbers] @ vector if len(numbers) * 10 < rows else (matrix @ vector)[numbers]
        best = np.argpartition(-cosines, limit)[:limit] if limit < len(numbers) else np.arange(len(numbers))
        best = best[np.lexsort((best, -cosines[best]))]
        return dict(zip(numbers[best].tolist(), cosines[best].tolist(), strict=True))

    def _reset(self, space: StoredSpace | None) -> None:
        self._space = space
        self._matrix = np.zeros((0, space.space.dimensions if space else 0), np.float32)
        self._embedded = np.zeros(0, bool)
        self._live = np.zeros(0, bool)
        self._last_vector = self._last_change = 0

    def _catch_up(self, database: Database) -> int:
        """Return how many rows this connection knows of. Another may have loaded later ones."""
        table = VectorTable(database)
        with database.transaction(read_only=True):
            if (space := table.active()) != self._space:
                self._reset(space)
            self._grow(rows := int(database.value("SELECT max(number) FROM patterns") or 0) + 1)
            if space is None:
                return rows
            for row, pattern, packed in table.added_since(space.number, self._last_vector):
                self._matrix[pattern] = vectors.unpack(packed)
                self._embedded[pattern] = True
                self._last_vector = row
            changes = "SELECT number, pattern, state = 'live' FROM history WHERE number > ? ORDER BY number"
            for row, pattern, is_live in database.execute(changes, self._last_change):
                self._live[pattern] = is_live
                self._last_change = row
        return rows

    def _grow(self, rows: int) -> None:
        if (missing := rows - len(self._matrix)) > 0:
            matrix = np.zeros((rows + SPARE_ROWS, self._matrix.shape[1]), np.float32)
            matrix[: len(self._matrix)] = self._matrix
            self._matrix = matrix
            self._embedded = np.pad(self._embedded, (0, missing + SPARE_ROWS))
            self._live = np.pad(self._live, (0, missing + SPARE_ROWS))


@dataclass
class NumpyIndex:
    database: Database
    loaded: LoadedVectors = field(default_factory=LoadedVectors)

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        return self.loaded.nearest(self.database, vector, limit, among)
