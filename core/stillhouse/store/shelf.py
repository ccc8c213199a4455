"""A bounded collection of small records, for what the agent keeps in mind. When it is full, the oldest goes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record


class Shelved(Record):
    id: str


Kept = TypeVar("Kept", bound=Shelved)


@dataclass(frozen=True)
class Shelf(Generic[Kept]):
    name: str
    holds: type[Kept]
    most: int

    def put(self, database: Database, item: Kept) -> None:
        """It takes the place of one with the same id."""
        sql = "INSERT INTO shelves VALUES (NULL, ?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
        beyond = "SELECT number FROM shelves WHERE shelf = ? ORDER BY number DESC LIMIT -1 OFFSET ?"
        with database.transaction():
            database.execute(sql, self.name, item.id, item.model_dump_json())
            dropped = database.execute(f"DELETE FROM shelves WHERE number IN ({beyond})", self.name, self.most)
            database.count({f"crowded_out.{self.name}": dropped.rowcount})

    def get(self, database: Database, item_id: str) -> Kept | None:
        return next(iter(self._select(database, "id = ?", item_id)), None)

    def remove(self, database: Database, item_id: str) -> None:
        database.execute("DELETE FROM shelves WHERE shelf = ? AND id = ?", self.name, item_id)

    def latest(self, database: Database, limit: int = -1) -> list[Kept]:
        """Newest first."""
        return self._select(database, "1 ORDER BY number DESC LIMIT ?", limit)

    def untainted(self, database: Database, limit: int = -1) -> list[Kept]:
        """The same, without what came from a revoked author. Only these may reach a prompt."""
        return self._select(database, "id NOT IN tainted ORDER BY number DESC LIMIT ?", limit)

    def having(self, database: Database, field: str, value: str) -> list[Kept]:
        """Those of the untainted whose field has this value, oldest first."""
        where = "json_extract(record, ?) = ? AND id NOT IN tainted ORDER BY number"
        return self._select(database, where, f"$.{field}", value)

    def _select(self, database: Database, where: str, *parameters: object) -> list[Kept]:
        return database.records(
            self.holds, f"SELECT record FROM shelves WHERE shelf = ? AND {where}", self.name, *parameters
        )


_WITH_WORDS = "shelf NOT IN ('marks', 'read', 'line_ratings')"


def all_shelved(database: Database) -> list[tuple[str, str]]:
    """The id and the JSON of all that may hold words."""
    return list(map(tuple, database.rows(f"SELECT id, record FROM shelves WHERE {_WITH_WORDS}")))


def erase_shelved(database: Database, ids: Iterable[str]) -> None:
    database.execute(f"DELETE FROM shelves WHERE id {AMONG} AND {_WITH_WORDS}", as_list(ids))
