"""The embedded vector index: a scan. A vector is loaded only once a search needs it."""

from collections.abc import Collection
from dataclasses import dataclass
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from stillhouse.backends.held_rows import ExactRows, SmallRows
from stillhouse.llm.vectors import Vector
from stillhouse.memory.index_feed import IndexFeed
from stillhouse.memory.vector_table import EXCERPTS, Indexed, StoredSpace, VectorTable
from stillhouse.store.database import Database

SPARE_ROWS = 4096  # Untouched rows take no memory, and spare us a copy for each new pattern.
LOADED_AT_ONCE = 2048


class LoadedVectors:
    """The matrix in memory. A server's threads share one, each with its own connection to the database."""

    def __init__(self, indexed: Indexed) -> None:
        self._indexed = indexed
        self._lock = Lock()
        self._reset(None)

    def nearest(
        self, database: Database, vector: Vector, limit: int, among: Collection[int] | None
    ) -> dict[int, float]:
        with self._lock, database.transaction(read_only=True):
            known = self._catch_up(database)
            numbers = np.flatnonzero(self._live[:known]) if among is None else np.array(sorted(among), np.int64)
            self._load(VectorTable(database), numbers[self._row_of[numbers] < 0])
            numbers = numbers[self._row_of[numbers] >= 0]
            rows = self._row_of[numbers]
            held = self._held
        if not len(numbers):
            return {}
        places, cosines = held.nearest(rows, vector, limit)
        numbers = numbers[places]
        best = np.argpartition(-cosines, limit)[:limit] if limit < len(numbers) else np.arange(len(numbers))
        best = best[np.lexsort((numbers[best], -cosines[best]))]
        return dict(zip(numbers[best].tolist(), cosines[best].tolist(), strict=True))

    def _reset(self, space: StoredSpace | None) -> None:
        self._space = space
        self._held = self._with_room_for(0)
        self._rows = 0
        self._row_of = np.zeros(0, np.int64)
        self._live = np.zeros(0, bool)
        self._last_change: int | None = None

    def _with_room_for(self, rows: int) -> ExactRows | SmallRows:
        kind = SmallRows if self._indexed == EXCERPTS else ExactRows
        return kind(rows, self._space.space.dimensions if self._space else 0)

    def _catch_up(self, database: Database) -> int:
        """Return how many numbers this connection knows of. Another may have seen later ones."""
        space = VectorTable(database).active()
        if space != self._space:
            self._reset(space)
        feed = IndexFeed(database, self._indexed)
        known = feed.last_item() + 1
        missing = known - len(self._live)
        if missing > 0:
            self._row_of = np.pad(self._row_of, (0, missing + SPARE_ROWS), constant_values=-1)
            self._live = np.pad(self._live, (0, missing + SPARE_ROWS))
        if self._last_change is None:
            self._live[feed.live()] = True
            self._last_change = feed.last_change()
        for row, number, is_live in feed.changes_since(self._last_change):
            self._live[number] = is_live
            self._last_change = row
        return known

    def _load(self, table: VectorTable, numbers: NDArray[np.int64]) -> None:
        if self._rows + len(numbers) > self._held.capacity:
            held = self._with_room_for(self._rows + len(numbers) + SPARE_ROWS + self._rows // 4)
            for start in range(0, self._rows, LOADED_AT_ONCE):
                held.put(start, self._held.get(start, min(start + LOADED_AT_ONCE, self._rows)))
            self._held = held
        for start in range(0, len(numbers), LOADED_AT_ONCE):
            found, vectors = table.matrix(numbers[start : start + LOADED_AT_ONCE].tolist(), self._indexed)
            if found:
                self._row_of[found] = np.arange(self._rows, self._rows + len(found))
                self._held.put(self._rows, vectors)
                self._rows += len(found)


@dataclass
class NumpyIndex:
    database: Database
    loaded: LoadedVectors

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        return self.loaded.nearest(self.database, vector, limit, among)
