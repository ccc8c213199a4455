"""The SQLite database: opening it, migrating it, and transactions."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from stillhouse.errors import DamagedState, HomeBusy
from stillhouse.store.home import REPAIR, require_known_format
from stillhouse.store.migrations import MIGRATIONS
from stillhouse.store.records import AnyRecord

AMONG = "IN (SELECT value FROM json_each(?))"
"""Its parameter comes from `as_list`, and may be of any length."""


class DayTotal(NamedTuple):
    total: float
    samples: int


class Database:
    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path
        self._migrations = migrations
        if not path.exists():
            # SQLite gives its WAL files this file's mode. Closing an existing one would drop this process's locks.
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        self._translating = _Translating(path)
        with self._translating:
            self._connection = sqlite3.connect(path, isolation_level=None, timeout=30)
        self._connection.row_factory = sqlite3.Row
        try:
            for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "cache_size = -32000"):
                self.execute(f"PRAGMA {pragma}")
            require_known_format(path, self.version, len(migrations))
        except DamagedState:
            self.close()
            raise

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @property
    def version(self) -> int:
        return int(self.value("PRAGMA user_version"))

    @property
    def is_current(self) -> bool:
        return self.version == len(self._migrations)

    def migrate(self) -> None:
        """Apply the missing migrations, each whole or not at all. The caller holds the writer's lock."""
        require_known_format(self.path, self.version, len(self._migrations))
        if self.version == 0:
            self.execute("PRAGMA page_size = 16384")  # Five 768-dimension vectors fill a page with little waste.
            self.execute("PRAGMA journal_mode = WAL")
        for number in range(self.version, len(self._migrations)):
            with self._translating:
                try:
                    script = f"BEGIN; {self._migrations[number]}; PRAGMA user_version = {number + 1}; COMMIT"
                    self._connection.executescript(script)
                finally:
                    self._connection.rollback()

    @contextmanager
    def transaction(self, *, read_only: bool = False, keep: bool = True) -> Iterator[None]:
        """Commit at the end of the block, unless it raises or `keep` is false. An inner block joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN" if read_only else "BEGIN IMMEDIATE")
        try:
            with self._translating:
                yield
            self.execute("COMMIT" if keep else "ROLLBACK")
        finally:
            self._connection.rollback()

    def copy_to(self, path: Path) -> None:
        """As this connection's transaction sees it."""
        with Database(path) as copy, copy._translating:
            self._connection.backup(copy._connection)

    def compact(self) -> None:
        """Rewrite the file and empty its journal, so that neither holds anything that was deleted."""
        self.execute("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)"):
            raise HomeBusy(f"A reader kept the journal of {self.path} in use. Try again when it has finished.")

    def execute(self, sql: str, *parameters: object) -> sqlite3.Cursor:
        with self._translating:
            return self._connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._translating:
            self._connection.executemany(sql, rows)

    def insert(self, table: str, **columns: object) -> int:
        """Add a row and return its rowid. The names come from our code, never from input."""
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.execute(sql, *columns.values()).lastrowid or 0

    def rows(self, sql: str, *parameters: object) -> list[sqlite3.Row]:
        with self._translating:
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def records(self, record_type: type[AnyRecord], sql: str, *parameters: object) -> list[AnyRecord]:
        """For a query whose first column is a record's JSON."""
        return list(map(record_type.model_validate_json, self.column(sql, *parameters)))

    def by_day(self, samples: str, since: date) -> dict[date, DayTotal]:
        """Add up a query that gives `at` and `value`, for each local day."""
        rows = self.rows(
            f"SELECT date(at, 'localtime') AS day, total(value), count(value) FROM ({samples}) "
            "WHERE at >= date(?1, '-1 day') AND value NOT NULL GROUP BY day HAVING day >= ?1",
            since.isoformat(),
        )
        return {date.fromisoformat(day): DayTotal(total, count) for day, total, count in rows}

    def problems(self) -> list[str]:
        return [f"{self.path}: {row}" for row in self.column("PRAGMA integrity_check") if row != "ok"]

    def pin(self) -> None:
        """Fix the moment that a reading transaction sees. SQLite would put that off until its first read."""
        self.value("SELECT count(*) FROM sqlite_schema")

    def fact(self, name: str) -> str | None:
        value: str | None = self.value("SELECT value FROM facts WHERE name = ?", name)
        return value

    def fact_as(self, record_type: type[AnyRecord], name: str) -> AnyRecord | None:
        stored = self.fact(name)
        return record_type.model_validate_json(stored) if stored else None

    def set_fact(self, name: str, value: str) -> None:
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value)

    def count(self, amounts: Mapping[str, int], *, run: str = "") -> None:
        """Add to the counts that show the owner how often each mechanism has fired."""
        rows = [row for row in amounts.items() if row[1]]
        add = "ON CONFLICT DO UPDATE SET amount = amount + ?2"
        with self.transaction() if rows else nullcontext():
            self.execute_many(f"INSERT INTO counts VALUES (?3, ?1, ?2) {add}", [(*row, run) for row in rows])
            self.execute_many(f"INSERT INTO totals VALUES (?1, ?2) {add}", rows)

    def tally(self, glob: str) -> int:
        """How many rows there are of the kinds that triggers keep count of."""
        return int(self.value("SELECT total(amount) FROM tallies WHERE name GLOB ?", glob))

    def counts(self, *, run: str | None = None) -> dict[str, int]:
        """One run's counts, or the home's lifetime totals."""
        if run is None:
            return {name: amount for name, amount in self.rows("SELECT * FROM totals")}
        return {name: amount for name, amount in self.rows("SELECT name, amount FROM counts WHERE run = ?", run)}


class _Translating:
    """Turns SQLite's reports of a damaged or unwritable file into ours. A class, since every query enters it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if error is None:
            return
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_BUSY:
            raise HomeBusy(f"{self._path} stayed locked by another writer. Try again when it has finished.") from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise DamagedState(f"{self._path} is damaged ({error}). {REPAIR}") from error
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise DamagedState(f"{self._path}: {error}. Check the free space and the permissions.") from error


def as_list(values: Iterable[object]) -> str:
    return json.dumps(list(values))
