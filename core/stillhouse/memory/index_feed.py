"""What a vector index reads to keep itself in step with the patterns."""

from collections.abc import Iterable
from typing import NamedTuple

from stillhouse.llm.vectors import Vector, unpack
from stillhouse.store.database import AMONG, Database, as_list


class StateFlip(NamedTuple):
    row: int
    pattern: int
    is_live: bool


class IndexFeed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def last_pattern(self) -> int:
        """That this connection knows of. Another may have seen later ones."""
        return int(self._database.value("SELECT max(number) FROM patterns") or 0)

    def last_change(self) -> int:
        return int(self._database.value("SELECT max(number) FROM history") or 0)

    def live(self) -> list[int]:
        return self._database.column("SELECT pattern FROM standing WHERE state = 'live'")

    def changes_since(self, row: int, limit: int = -1) -> list[StateFlip]:
        sql = "SELECT number, pattern, state = 'live' FROM history WHERE number > ? ORDER BY number LIMIT ?"
        return [StateFlip(*change) for change in self._database.rows(sql, row, limit)]

    def vectors(self, patterns: Iterable[int], last_vector: int) -> list[tuple[int, Vector, bool]]:
        """Each pattern that had its vector by that row, and whether it is live."""
        rows = self._database.rows(
            "SELECT pattern, vector, state = 'live' FROM vectors JOIN standing USING (pattern) "
            f"WHERE space = (SELECT number FROM spaces WHERE active) AND number <= ? AND pattern {AMONG}",
            last_vector,
            as_list(patterns),
        )
        return [(number, unpack(packed), bool(is_live)) for number, packed, is_live in rows]

    def landmarks(self, last_vector: int, last_change: int) -> list[str | None]:
        """What stands in those two rows. A restored database may have other things there."""
        vector = "SELECT id FROM vectors JOIN patterns ON patterns.number = pattern WHERE vectors.number = ?"
        change = "SELECT pattern || at || state FROM history WHERE number = ?"
        return [self._database.value(vector, last_vector), self._database.value(change, last_change)]
