"""The vectors in SQLite, each stored under the embedder that made it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from stillhouse.llm import vectors
from stillhouse.llm.embedding import BATCH_SIZE, Embedder, Space
from stillhouse.llm.vectors import Matrix, Vector
from stillhouse.progress import Progress
from stillhouse.store.database import AMONG, Database, as_list


class VectorIndex(Protocol):
    """An index is disposable: it keeps itself in step with the table."""

    def nearest(self, vector: Vector, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        """Cosines by number, best first: of all that are live, or of those in `among`."""
        ...


@dataclass(frozen=True)
class Indexed:
    """Something that has vectors, and the SQL by which an index follows it."""

    name: str
    vectors: str
    item: str
    """The column of that table which says whose a vector is."""
    states: str
    changes: str
    unpack: Callable[[Sequence[bytes]], Matrix]


PATTERNS = Indexed(
    "patterns",
    vectors="vectors",
    item="pattern",
    states="SELECT pattern AS item, state FROM standing",
    changes="SELECT number AS row, pattern AS item, state, at AS mark FROM history",
    unpack=vectors.unpack_rows,
)
# To an index all excerpts are live. Which of them may be recalled is worked out at each search.
EXCERPTS = Indexed(
    "excerpts",
    vectors="excerpt_vectors",
    item="excerpt",
    states="SELECT number AS item, 'live' AS state FROM excerpts",
    changes="SELECT number AS row, number AS item, 'live' AS state, episode AS mark FROM excerpts",
    unpack=vectors.unpack_small_rows,
)
INDEXED = (PATTERNS, EXCERPTS)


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
        return not any(self._database.value(f"SELECT 1 FROM {indexed.vectors} LIMIT 1") for indexed in INDEXED)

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

    def matrix(self, items: Iterable[int], indexed: Indexed = PATTERNS) -> tuple[list[int], Matrix]:
        """Those of them that have a vector, and a row for each."""
        sql = (
            f"SELECT {indexed.item}, vector FROM json_each(?) CROSS JOIN {indexed.vectors} ON {indexed.item} = value "
            "WHERE space = (SELECT number FROM spaces WHERE active)"
        )
        wanted = dict.fromkeys(items)
        packed = {number: vector for number, vector in self._database.rows(sql, as_list(wanted)) if vector}
        found = [number for number in wanted if number in packed]
        return found, indexed.unpack([packed[number] for number in found])

    def added_since(self, space: int, row: int, indexed: Indexed) -> Iterator[tuple[int, int, int]]:
        """The row's number, whose vector it is, and whether it is more than a mark that there is none."""
        sql = (
            f"SELECT number, {indexed.item}, length(vector) > 0 FROM {indexed.vectors} WHERE number > ? AND +space = ?"
        )
        return self._database.execute(f"{sql} ORDER BY number", row, space)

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
            for indexed in INDEXED:
                self._database.execute(f"UPDATE {indexed.vectors} SET space = ? WHERE space = ?", number, active.number)
            self.activate(number)

    def erase(self, patterns: Iterable[int]) -> None:
        self._database.execute(f"DELETE FROM vectors WHERE pattern {AMONG}", as_list(patterns))
        self._renumber()

    def activate(self, space: int) -> None:
        with self._database.transaction():
            for indexed in INDEXED:
                self._database.execute(f"DELETE FROM {indexed.vectors} WHERE space != ?", space)
            self._database.execute("DELETE FROM spaces WHERE number != ?", space)
            self._database.execute("UPDATE spaces SET active = 1")
