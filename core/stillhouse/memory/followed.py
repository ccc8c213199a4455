"""Which episodes each imported file holds now, and held before. A file is known only by a hash of its path."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import stamp


class Followed:
    def __init__(self, database: Database) -> None:
        self._database = database

    def episodes_in(self, file: str) -> set[str]:
        return set(self._database.column("SELECT episode FROM file_episodes WHERE file = ? AND until IS NULL", file))

    def knows(self, file: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM file_episodes WHERE file = ? LIMIT 1", file))

    def holders_of(self, episodes: Iterable[str]) -> set[str]:
        sql = f"SELECT file FROM file_episodes WHERE episode {AMONG} AND until IS NULL"
        return set(self._database.column(sql, as_list(episodes)))

    def ever_filed(self, episodes: Iterable[str]) -> set[str]:
        """Those of them that a file holds or has held."""
        return set(self._database.column(f"SELECT episode FROM file_episodes WHERE episode {AMONG}", as_list(episodes)))

    def ever_beside(self, episodes: Iterable[str]) -> set[str]:
        """All that their files hold or have held."""
        sql = f"SELECT episode FROM file_episodes WHERE file IN (SELECT file FROM file_episodes WHERE episode {AMONG})"
        return set(self._database.column(sql, as_list(episodes)))

    def gone(self) -> list[str]:
        """Those that have left every file that held them."""
        return self._database.column("SELECT episode FROM file_episodes GROUP BY 1 HAVING count(until) = count(*)")

    def gone_among(self, episodes: Iterable[str]) -> list[str]:
        sql = f"SELECT episode FROM file_episodes WHERE episode {AMONG} GROUP BY 1 HAVING count(until) = count(*)"
        return self._database.column(sql, as_list(episodes))

    def lacking(self, file: str, episodes: Iterable[str]) -> list[str]:
        held = "SELECT 1 FROM file_episodes WHERE episode = value AND +file = ? AND until IS NULL"
        sql = f"SELECT DISTINCT value FROM json_each(?) WHERE NOT EXISTS ({held}) ORDER BY 1"
        return self._database.column(sql, as_list(episodes), file)

    def files_under(self, folder: str) -> set[str]:
        """Those that hold something. A file's key begins with its folder's. A file's own key gives that file."""
        under = "file = ?1 OR file > ?1 || '/' AND file < ?1 || '0'"
        sql = f"SELECT file FROM file_episodes WHERE ({under}) AND until IS NULL"
        return set(self._database.column(sql, folder))

    def change(
        self, file: str, added: Iterable[str], removed: Iterable[str], now: datetime, *, is_first_sight: bool
    ) -> None:
        # What a file held at first sight may have held for years.
        since = stamp(now) if self.knows(file) and not is_first_sight else ""
        new = self.lacking(file, added)
        self._database.execute_many(
            "INSERT INTO file_episodes VALUES (?, ?, ?, NULL)", [(file, episode, since) for episode in new]
        )
        sql = f"UPDATE file_episodes SET until = ? WHERE file = ? AND until IS NULL AND episode {AMONG}"
        self._database.execute(sql, stamp(now), file, as_list(removed))


def gone_since(database: Database, pattern: int) -> str | None:
    """When the last of the episodes that a pattern cites left its file, if they all have."""
    since: str | None = database.value(
        "SELECT iif(count(until) = count(*), max(until), NULL) FROM supports, json_each(supports.episodes) "
        "LEFT JOIN file_episodes ON episode = value WHERE pattern = ? AND source NOT IN tainted",
        pattern,
    )
    return since
