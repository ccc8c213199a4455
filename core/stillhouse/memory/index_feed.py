"""What a vector index reads to keep itself in step with the patterns, or with the excerpts."""

from collections.abc import Iterable
from typing import NamedTuple

from stillhouse.llm.vectors import Vector
from stillhouse.memory.vector_table import PATTERNS, Indexed
from stillhouse.store.database import AMONG, Database, as_list


class StateFlip(NamedTuple):
    row: int
    item: int
    is_live: bool


class IndexFeed:
    def __init__(self, database: Database, indexed: Indexed = PATTERNS) -> None:
        self._database = database
        self._indexed = indexed

    def last_item(self) -> int:
        """That this connection knows of. Another may have seen later ones."""
        return int(self._database.value(f"SELECT max(number) FROM {self._indexed.name}") or 0)

    def last_change(self) -> int:
        return int(self._database.value(f"SELECT max(row) FROM ({self._indexed.changes})") or 0)

    def live(self) -> list[int]:
        return self._database.column(f"SELECT item FROM ({self._indexed.states}) WHERE state = 'live'")

    def changes_since(self, row: int, limit: int = -1) -> list[StateFlip]:
        sql = f"SELECT row, item, state = 'live' FROM ({self._indexed.changes}) WHERE row > ? ORDER BY row LIMIT ?"
        return [StateFlip(*change) for change in self._database.rows(sql, row, limit)]

    def vectors(self, items: Iterable[int], last_vector: int) -> list[tuple[int, Vector, bool]]:
        """Each that had its vector by that row, and whether it is live."""
        indexed = self._indexed
        rows = self._database.rows(
            f"SELECT item, vector, state = 'live' FROM {indexed.vectors} "
            f"JOIN ({indexed.states}) ON item = {indexed.item} "
            f"WHERE space = (SELECT number FROM spaces WHERE active) AND number <= ? AND {indexed.item} {AMONG}",
            last_vector,
            as_list(items),
        )
        return [(number, indexed.unpack([packed])[0], bool(is_live)) for number, packed, is_live in rows if packed]

    def landmarks(self, last_vector: int, last_change: int) -> list[str | None]:
        """What stands in those two rows. A restored database may have other things there."""
        indexed = self._indexed
        vector = f"SELECT {indexed.item} || hex(vector) FROM {indexed.vectors} WHERE number = ?"
        change = f"SELECT item || mark || state FROM ({indexed.changes}) WHERE row = ?"
        return [self._database.value(vector, last_vector), self._database.value(change, last_change)]
