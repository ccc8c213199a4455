"""Which episodes each import has brought, and whether the owner has made it public. `marks` logs both."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.errors import NotFound
from stillhouse.memory.episodes import TO_DISTILL
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record, make_id, stamp
from stillhouse.text.clean import one_line, well_formed

MAX_NAME_CHARACTERS = 200

_HELD = "import_episodes JOIN episodes ON episodes.id = episode AND use NOT IN ('erased', 'lost')"


class Origin(Record):
    """The file or folder that was named. Importing it again goes on with the same import."""

    id: str
    name: str

    @classmethod
    def of(cls, key: str, name: str) -> "Origin":
        return cls(id=make_id("imp", key), name=one_line(well_formed(name))[:MAX_NAME_CHARACTERS])


class Import(Origin):
    at: datetime
    """When it was last read."""
    is_public: bool
    """Whether all of it may inform public texts, and be shown to an assistant."""
    episodes: int
    public_episodes: int
    undistilled: int
    as_owner: bool | None
    """Whether its words were last declared to be the owner's. None if no import has said."""


class Imports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def mark(self, origin: Origin, is_public: bool | None, now: datetime) -> None:
        sql = "INSERT INTO imports VALUES (?1, ?2, ?3, ?4, NULL) ON CONFLICT DO UPDATE SET is_public = ?4"
        self._database.execute(sql, origin.id, origin.name, stamp(now), is_public)

    def add(self, import_id: str, episodes: Iterable[str], now: datetime) -> None:
        rows = [(import_id, episode) for episode in episodes]
        self._database.execute_many("INSERT OR IGNORE INTO import_episodes VALUES (?, ?)", rows)
        self._database.execute("UPDATE imports SET at = ? WHERE id = ?", stamp(now), import_id)

    def remove(self, imports: Iterable[str], episodes: Iterable[str]) -> None:
        sql = f"DELETE FROM import_episodes WHERE import {AMONG} AND episode {AMONG}"
        self._database.execute(sql, as_list(imports), as_list(episodes))

    def marks(self, ids: Iterable[str] | None = None) -> list[tuple[Origin, bool | None]]:
        """Of these imports, or of all. None stands where the owner has said neither."""
        where, parameters = ("1", []) if ids is None else (f"id {AMONG}", [as_list(ids)])
        rows = self._database.rows(f"SELECT * FROM imports WHERE {where} ORDER BY at", *parameters)
        return [(Origin(**row), None if row["is_public"] is None else bool(row["is_public"])) for row in rows]

    def members(self, import_id: str) -> list[str]:
        """Also those that were lost."""
        return self._database.column("SELECT episode FROM import_episodes WHERE import = ?", import_id)

    def holding(self, episode_id: str) -> list[str]:
        return self._database.column("SELECT import FROM import_episodes WHERE episode = ? ORDER BY 1", episode_id)

    def claim(self, import_id: str, as_owner: bool) -> None:
        self._database.execute("UPDATE imports SET as_owner = ? WHERE id = ?", as_owner, import_id)

    def as_owner(self, import_id: str) -> bool | None:
        said = self._database.value("SELECT as_owner FROM imports WHERE id = ?", import_id)
        return None if said is None else bool(said)

    def lacking(self, import_id: str, episodes: Iterable[str]) -> list[str]:
        sql = (
            "SELECT DISTINCT value FROM json_each(?) "
            "WHERE NOT EXISTS (SELECT 1 FROM import_episodes WHERE import = ? AND episode = value)"
        )
        return self._database.column(sql, as_list(episodes), import_id)

    def make_private(self) -> None:
        self._database.execute("UPDATE imports SET is_public = 0 WHERE is_public")

    def is_empty(self) -> bool:
        return not self._database.value("SELECT 1 FROM imports")

    def latest(self, limit: int, offset: int) -> list[Import]:
        rows = self._database.rows(
            "SELECT imports.id, name, imports.at, as_owner, NOT max(reader) AS is_public, "
            "sum(NOT reader) AS public_episodes, "
            f"count(*) AS episodes, sum({TO_DISTILL}) AS undistilled "
            f"FROM imports JOIN ({_HELD}) ON import = imports.id GROUP BY 1 ORDER BY imports.at DESC LIMIT ? OFFSET ?",
            limit,
            offset,
        )
        return [Import(**row) for row in rows]

    def episodes_of(self, import_id: str) -> list[str]:
        found = self._database.column(f"SELECT episode FROM {_HELD} WHERE import = ?", import_id)
        if not found:
            raise NotFound(f"There is no import {import_id}. `stillhouse imports` lists them.")
        return found

    def unread(self) -> dict[str, datetime]:
        """The imported episodes that wait for a distill, with their times, newest first."""
        rows = self._database.rows(
            "SELECT id, at FROM episodes WHERE unread IS NOT NULL "
            "AND EXISTS (SELECT 1 FROM import_episodes WHERE episode = id) ORDER BY at DESC, seq DESC"
        )
        return {episode: datetime.fromisoformat(at) for episode, at in rows}

    def emptied_by(self, erased: Iterable[str]) -> set[str]:
        """Those that have no other episode."""
        sql = f"SELECT id FROM imports EXCEPT SELECT import FROM {_HELD} WHERE episode NOT {AMONG}"
        return set(self._database.column(sql, as_list(erased)))

    def forget_erased(self) -> None:
        """Even an import's name may say something."""
        self._database.execute(
            "DELETE FROM import_episodes WHERE (SELECT use FROM episodes WHERE id = episode) = 'erased'"
        )
        self._database.execute("DELETE FROM imports WHERE NOT EXISTS (SELECT 1 FROM import_episodes WHERE import = id)")

    def predates(self, episode_id: str) -> bool:
        """Whether a release that kept no imports stored it."""
        sql = "SELECT 1 FROM episodes WHERE id = ? AND seq <= ? AND use != 'lost'"
        return bool(self._database.value(sql, episode_id, int(self._database.fact("last_before_imports") or 0)))
