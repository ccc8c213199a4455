"""The embedded vector index: an exact scan of a matrix whose rows are pattern numbers."""

from collections.abc import Collection

import numpy as np

from stillhouse.llm import vectors
from stillhouse.llm.vectors import Vector
from stillhouse.memory.vector_table import StoredSpace, VectorTable
from stillhouse.store.database import Database

SPARE_ROWS = 4096  # Untouched rows take no memory, and spare us a copy for each new pattern.


class NumpyIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._table = VectorTable(database)
        self._reset(None)

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        self._catch_up()
        if among is None:
            numbers = np.flatnonzero(self._embedded & self._live)
        else:
            numbers = np.fromiter(among, np.int64, len(among))
            numbers = np.sort(numbers[self._embedded[numbers]])
        if not len(numbers):
            return {}
        if len(numbers) * 10 < self._rows:  # Gathering rows copies them, so it pays only for a few.
            cosines = self._matrix[numbers] @ vector
        else:
            cosines = (self._matrix[: self._rows] @ vector)[numbers]
        best = np.argpartition(-cosines, limit)[:limit] if limit < len(numbers) else np.arange(len(numbers))
        best = best[np.lexsort((best, -cosines[best]))]
        return dict(zip(numbers[best].tolist(), cosines[best].tolist(), strict=True))

    def _reset(self, space: StoredSpace | None) -> None:
        self._space = space
        self._matrix = np.zeros((0, space.space.dimensions if space else 0), np.float32)
        self._embedded = np.zeros(0, bool)
        self._live = np.zeros(0, bool)
        self._rows = self._last_vector = self._last_change = 0

    def _catch_up(self) -> None:
        with self._database.transaction(read_only=True):
            if (space := self._table.active()) != self._space:
                self._reset(space)
            self._grow((self._database.value("SELECT max(number) FROM patterns") or 0) + 1)
            if space is None:
                return
            for row, pattern, packed in self._table.added_since(space.number, self._last_vector):
                self._matrix[pattern] = vectors.unpack(packed)
                self._embedded[pattern] = True
                self._last_vector = row
            changes = "SELECT number, pattern, state = 'live' FROM history WHERE number > ? ORDER BY number"
            for row, pattern, is_live in self._database.execute(changes, self._last_change):
                self._live[pattern] = is_live
                self._last_change = row

    def _grow(self, rows: int) -> None:
        if (missing := rows - len(self._matrix)) > 0:
            matrix = np.zeros((rows + SPARE_ROWS, self._matrix.shape[1]), np.float32)
            matrix[: self._rows] = self._matrix[: self._rows]
            self._matrix = matrix
            self._embedded = np.pad(self._embedded, (0, missing + SPARE_ROWS))
            self._live = np.pad(self._live, (0, missing + SPARE_ROWS))
        self._rows = rows
