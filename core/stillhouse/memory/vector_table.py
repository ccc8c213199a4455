"""The patterns' vectors in SQLite, each stored under the embedder that made it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from stillhouse.llm import vectors
from stillhouse.llm.embedding import BATCH_SIZE, Embedder, Space
from stillhouse.llm.vectors import Matrix, Vector
from stillhouse.progress import Progress
from stillhouse.store.database import AMONG, Database, as_list


class VectorIndex(Protocol):
    """An index is disposable: it keeps itself in step with the table."""

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        """Cosines by pattern number, best first: of the live patterns, or of those in `among`."""
        ...


@dataclass(frozen=True)
class StoredSpace:
    number: int
    space: Space


class VectorTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def active(self) -> StoredSpace | None:
        for row in self._database.rows("SELECT number, record FROM spaces WHERE active"):
            return StoredSpace(row["number"], Space.model_validate_json(row["record"]))
        return None

    def is_empty(self) -> bool:
        return self._database.value("SELECT 1 FROM vectors LIMIT 1") is None

    def put(self, pattern: int, vector: Vector) -> None:
        self._database.execute(
            "INSERT INTO vectors (space, pattern, vector) SELECT number, ?, ? FROM spaces WHERE active",
            pattern,
            vectors.pack(vector),
        )

    def get(self, pattern: int) -> Vector | None:
        sql = "SELECT vector FROM vectors WHERE pattern = ? AND space = (SELECT number FROM spaces WHERE active)"
        packed = self._database.value(sql, pattern)
        return vectors.unpack(packed) if packed else None

    def matrix(self, patterns: Iterable[int]) -> tuple[list[int], Matrix]:
        """Those of the patterns that have a vector, and a row for each."""
        sql = (
            "SELECT pattern, vector FROM json_each(?) CROSS JOIN vectors ON pattern = value "
            "WHERE space = (SELECT number FROM spaces WHERE active)"
        )
        wanted = dict.fromkeys(patterns)
        packed = {number: vector for number, vector in self._database.rows(sql, as_list(wanted))}
        found = [number for number in wanted if number in packed]
        return found, np.array([vectors.unpack(packed[number]) for number in found], np.float32)

    def added_since(self, space: int, row: int) -> Iterator[tuple[int, int, bytes]]:
        """Row number, pattern number and packed vector."""
        sql = "SELECT number, pattern, vector FROM vectors WHERE number > ? AND +space = ? ORDER BY number"
        return self._database.execute(sql, row, space)

    def lacking(self, space: int | None = None) -> list[int]:
        """The patterns that wait for a vector, by default in the active space."""
        database = self._database
        space = space or database.value("SELECT number FROM spaces WHERE active")
        if database.tally(f"vectors.{space}") == database.tally("patterns.*") - database.tally("patterns.erased.*"):
            return []  # As nearly always.
        return database.column(
            "SELECT pattern FROM standing WHERE state != 'erased' AND NOT EXISTS "
            "(SELECT 1 FROM vectors WHERE space = ? AND pattern = standing.pattern) ORDER BY pattern",
            space,
        )

    def fill(self, space: int, embedder: Embedder, progress: Progress) -> int:
        """Embed the patterns that lack a vector in a space, committing as it goes. Return how many got one."""
        lacking = self.lacking(space)
        filled = 0
        for start in range(0, len(lacking), BATCH_SIZE):
            progress("Embedding patterns", start, len(lacking))
            batch = lacking[start : start + BATCH_SIZE]
            texts = [self._database.value("SELECT text FROM patterns WHERE number = ?", number) for number in batch]
            found = zip(batch, embedder.documents(texts), strict=True)
            rows = [(number, vectors.pack(vector), space) for number, vector in found if vector is not None]
            with self._database.transaction():
                # A server may be filling the same space in another thread, or have replaced it.
                self._database.execute_many(
                    "INSERT OR IGNORE INTO vectors (space, pattern, vector) "
                    "SELECT number, ?, ? FROM spaces WHERE number = ?",
                    rows,
                )
            filled += len(rows)
        if lacking:
            progress("Embedding patterns", len(lacking), len(lacking))
        return filled

    def draft(self, space: Space) -> int:
        """A space to fill beside the active one. One that was left half full is taken up again."""
        record = space.model_dump_json()
        number = self._database.value("SELECT number FROM spaces WHERE record = ? AND NOT active", record)
        return int(number or self._database.insert("spaces", record=record, active=False))

    def _renumber(self) -> None:
        """An index only ever adds vectors. A space with a new number makes it start afresh."""
        active = self.active()
        if active:
            number = self._database.insert("spaces", record=active.space.model_dump_json(), active=False)
            self._database.execute("UPDATE vectors SET space = ? WHERE space = ?", number, active.number)
            self.activate(number)

    def erase(self, patterns: Iterable[int]) -> None:
        self._database.execute(f"DELETE FROM vectors WHERE pattern {AMONG}", as_list(patterns))
        self._renumber()

    def activate(self, space: int) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM vectors WHERE space != ?", space)
            self._database.execute("DELETE FROM spaces WHERE number != ?", space)
            self._database.execute("UPDATE spaces SET active = 1")
