"""The record of each run: its snapshot, how far it has committed, and how it ended."""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import Literal, TypeVar

from stillhouse.errors import NotFound
from stillhouse.store.blobs import drop_if_unused, get_blob, put_blob
from stillhouse.store.database import AMONG, Database, DayTotal, as_list
from stillhouse.store.records import Record, canonical, digest, make_id, stamp

Status = Literal["unfinished", "finished", "failed", "cancelled", "abandoned"]
AnySnapshot = TypeVar("AnySnapshot", bound=Record)


class Run(Record):
    id: str
    kind: str
    version: int
    """Of its pipeline."""
    seed: str
    clock: datetime
    status: Status
    has_journal: bool = True


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, kind: str, version: int, snapshot: Record, clock: datetime, promised_id: str | None = None) -> Run:
        database = self._database
        with database.transaction():
            # Outsiders cannot know the secret, and a copy of a home repeats the original's runs exactly.
            seed = digest([database.fact("secret"), self.last_number(), snapshot])
            is_taken = database.value("SELECT 1 FROM runs WHERE id = ?", promised_id)
            run_id = promised_id if promised_id and not is_taken else make_id("run", seed)
            run = Run(id=run_id, kind=kind, version=version, seed=seed, clock=clock, status="unfinished")
            database.insert("runs", **run.model_dump() | {"clock": stamp(clock)})
            for name, part in snapshot:
                database.insert("snapshots", run=run.id, name=name, content=put_blob(database, canonical(part)))
        return run

    def ensure_secret(self) -> None:
        if self._database.fact("secret") is None:
            self._database.set_fact("secret", secrets.token_hex(32))

    def unfinished(self, kind: str) -> Run | None:
        rows = self._database.rows("SELECT * FROM runs WHERE kind = ? AND status = 'unfinished'", kind)
        return Run(**rows[0]) if rows else None

    def get(self, run_id: str) -> Run:
        for row in self._database.rows("SELECT * FROM runs WHERE id = ?", run_id):
            return Run(**row)
        raise NotFound(f"There is no run {run_id}. `stillhouse runs` lists them.")

    def latest(self, limit: int, kinds: Collection[str] = ()) -> list[Run]:
        wanted = "?1 = '[]' OR kind IN (SELECT value FROM json_each(?1))"
        sql = f"SELECT * FROM runs WHERE {wanted} ORDER BY rowid DESC LIMIT ?2"
        return [Run(**row) for row in self._database.rows(sql, as_list(kinds), limit)]

    def last_finished(self, kind: str) -> datetime | None:
        clock = self._database.value("SELECT max(clock) FROM runs WHERE kind = ? AND status = 'finished'", kind)
        return datetime.fromisoformat(clock) if clock else None

    def has_journal(self, run_id: str) -> bool:
        return bool(self._database.value("SELECT has_journal FROM runs WHERE id = ?", run_id))

    def last_number(self) -> int:
        return int(self._database.value("SELECT coalesce(max(rowid), 0) FROM runs"))

    def tokens_after(self, number: int, kinds: Collection[str]) -> int:
        """Read and written by the runs of these kinds that began after the run with that number."""
        sql = (
            "SELECT coalesce(sum(amount), 0) FROM runs JOIN counts ON run = id "
            f"WHERE runs.rowid > ? AND kind {AMONG} AND name IN ('prompt_tokens', 'reply_tokens')"
        )
        return int(self._database.value(sql, number, as_list(kinds)))

    def tokens_by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day(
            "SELECT clock AS at, amount AS value FROM runs CROSS JOIN counts ON run = id "
            "WHERE name IN ('prompt_tokens', 'reply_tokens')",
            since,
        )

    def usage_between(self, start: datetime, end: datetime) -> list[tuple[str, int, int, int]]:
        """For each kind: its calls, and the tokens that it read and wrote."""
        sql = (
            "SELECT kind, sum(amount * (name = 'model_calls')), sum(amount * (name = 'prompt_tokens')), "
            "sum(amount * (name = 'reply_tokens')) FROM runs JOIN counts ON run = id "
            "WHERE clock BETWEEN ? AND ? GROUP BY 1"
        )
        return list(map(tuple, self._database.rows(sql, stamp(start), stamp(end))))

    def seconds_per_call(self, kind: str) -> float | None:
        """Over the latest chat calls of this kind of run or, if there are none, of any."""
        sql = (
            "SELECT avg(seconds) FROM (SELECT seconds FROM journal JOIN runs ON id = run "
            "WHERE journal.kind = 'chat' AND NOT failed AND runs.kind GLOB ? ORDER BY journal.rowid DESC LIMIT 200)"
        )
        pace: float | None = self._database.value(sql, kind) or self._database.value(sql, "*")
        return pace

    def using(self, blobs: Iterable[str]) -> list[str]:
        """The runs that have one of these in their journal or snapshot."""
        among = "IN (SELECT value FROM json_each(?1))"
        sql = f"SELECT run FROM journal WHERE answer {among} UNION SELECT run FROM snapshots WHERE content {among}"
        return self._database.column(sql, as_list(blobs))

    def snapshot(self, run: Run, snapshot_type: type[AnySnapshot]) -> AnySnapshot:
        parts = self._database.rows("SELECT name, content FROM snapshots WHERE run = ?", run.id)
        return snapshot_type.model_validate(
            {part["name"]: json.loads(get_blob(self._database, part["content"])) for part in parts}
        )

    def commits(self, run: Run) -> list[str]:
        """The hash of each result that the run has committed, in plan order."""
        return self._database.column("SELECT hash FROM commits WHERE run = ? ORDER BY number", run.id)

    @contextmanager
    def committing(self, run: Run, number: int, result: object) -> Iterator[None]:
        """What the block writes is stored together with the fact that this result is committed."""
        with self._database.transaction():
            self._database.insert("commits", run=run.id, number=number, hash=digest(result))
            yield

    def end(self, run: Run, status: Status) -> None:
        self._database.execute("UPDATE runs SET status = ? WHERE id = ?", status, run.id)

    def abandon(self, kind: str) -> None:
        """Give up the broken run of this kind, if there is one."""
        self._database.execute("UPDATE runs SET status = 'abandoned' WHERE kind = ? AND status = 'unfinished'", kind)

    def abandon_all(self) -> None:
        self._database.execute("UPDATE runs SET status = 'abandoned' WHERE status = 'unfinished'")

    def prune_journals(self, before: datetime) -> None:
        """Drop all that replaying needs, of runs that ended long ago. Their counts stay."""
        database = self._database
        expired = "SELECT id FROM runs WHERE has_journal AND status != 'unfinished' AND clock < ?"
        with database.transaction():
            runs = database.column(expired, stamp(before))
            if runs:
                self.erase(runs)
                database.execute(f"DELETE FROM commits WHERE run {AMONG}", as_list(runs))
                database.count({"journals_pruned": len(runs)})

    def erase(self, runs: Collection[str]) -> None:
        self._drop(runs, "journal", "answer")
        self._drop(runs, "snapshots", "content")
        sql = f"UPDATE runs SET status = 'abandoned' WHERE status = 'unfinished' AND id {AMONG}"
        self._database.execute(sql, as_list(runs))

    def _drop(self, runs: Collection[str], table: str, blob_column: str) -> None:
        database = self._database
        blobs = database.column(f"SELECT {blob_column} FROM {table} WHERE run {AMONG}", as_list(runs))
        database.execute(f"DELETE FROM {table} WHERE run {AMONG}", as_list(runs))
        database.execute(f"UPDATE runs SET has_journal = 0 WHERE id {AMONG}", as_list(runs))
        drop_if_unused(database, blobs)
