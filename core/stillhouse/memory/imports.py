"""Which episodes each import has brought. The log does not hold this, nor which of them are public."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.errors import NotFound
from stillhouse.memory.episodes import TO_DISTILL
from stillhouse.store.database import Database
from stillhouse.store.records import Record, make_id, stamp
from stillhouse.text.clean import one_line, well_formed

MAX_NAME_CHARACTERS = 200

_HELD = "import_episodes JOIN episodes ON episodes.id = episode AND use NOT IN ('erased', 'lost')"
PUBLIC_EPISODES = "SELECT episode FROM imports JOIN import_episodes ON import = id WHERE is_public"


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
    """Whether lessons from it may inform public texts."""
    episodes: int
    undistilled: int


class Imports:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, origin: Origin, episodes: Iterable[str], is_public: bool | None, now: datetime) -> None:
        database = self._database
        sql = (
            "INSERT INTO imports VALUES (?1, ?2, ?3, coalesce(?4, 0)) "
            "ON CONFLICT DO UPDATE SET at = ?3, is_public = coalesce(?4, is_public)"
        )
        with database.transaction():
            database.execute(sql, origin.id, origin.name, stamp(now), is_public)
            rows = [(origin.id, episode) for episode in episodes]
            database.execute_many("INSERT OR IGNORE INTO import_episodes VALUES (?, ?)", rows)

    def make_private(self) -> None:
        self._database.execute("UPDATE imports SET is_public = 0")

    def latest(self, limit: int, offset: int) -> list[Import]:
        rows = self._database.rows(
            f"SELECT imports.*, count(*) AS episodes, sum({TO_DISTILL}) AS undistilled "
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

    def forget_erased(self) -> None:
        """Even an import's name may say something."""
        self._database.execute(
            "DELETE FROM import_episodes WHERE (SELECT use FROM episodes WHERE id = episode) = 'erased'"
        )
        self._database.execute("DELETE FROM imports WHERE NOT EXISTS (SELECT 1 FROM import_episodes WHERE import = id)")

    def began_after(self) -> int:
        """The last place in the log that an earlier release wrote, or 0."""
        return int(self._database.fact("last_before_imports") or 0)

    def predates(self, episode_id: str) -> bool:
        sql = "SELECT 1 FROM episodes WHERE id = ? AND seq <= ? AND use != 'lost'"
        return bool(self._database.value(sql, episode_id, self.began_after()))
