"""Work that a server was asked for. It is stored, so that it survives a restart and its outcome can be looked up."""

import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from stillhouse.errors import Conflict
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record

MOST_WAITING = 20

Status = Literal["queued", "running", "cancelling", "finished", "failed", "cancelled"]


class Position(Record):
    stage: str
    done: int
    total: int


class Job(Record):
    id: str
    """The run that it begins, if it begins just one, gets the same id."""
    kind: str
    days: int | None = None
    asked_at: datetime
    ended_at: datetime | None = None
    status: Status = "queued"
    progress: Position | None = None
    result: dict[str, JsonValue] | None = None
    error: str | None = None
    notices: list[str] = []


class Jobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def submit(self, kind: str, days: int | None, now: datetime) -> Job:
        """The same work is never queued twice."""
        with self._database.transaction():
            waiting = self._select("status = 'queued'")
            same = next((job for job in waiting if (job.kind, job.days) == (kind, days)), None)
            if same:
                return same
            if len(waiting) >= MOST_WAITING:
                raise Conflict(f"{len(waiting)} runs are queued already. Wait for them, or cancel some.")
            job = Job(id=f"run-{secrets.token_hex(8)}", kind=kind, days=days, asked_at=now)
            self._database.insert("jobs", id=job.id, status=job.status, record=job.model_dump_json())
            return job

    def find(self, job_id: str) -> Job | None:
        return next(iter(self._select("id = ?", job_id)), None)

    def is_cancelling(self, job_id: str) -> bool:
        return bool(self._select("id = ? AND status = 'cancelling'", job_id))

    def open(self) -> list[Job]:
        """Oldest first."""
        return self._select("status IN ('queued', 'running', 'cancelling') ORDER BY number")

    def latest(self, limit: int) -> list[Job]:
        return self._select("1 ORDER BY number DESC LIMIT ?", limit)

    def last_of(self, kind: str) -> Job | None:
        return next(iter(self._select("json_extract(record, '$.kind') = ? ORDER BY number DESC LIMIT 1", kind)), None)

    def last_failure(self) -> Job | None:
        """The latest job, if it failed."""
        return next((job for job in self.latest(1) if job.status == "failed"), None)

    def update(self, job_id: str, **fields: object) -> Job:
        with self._database.transaction():
            [job] = self._select("id = ?", job_id)
            job = job.model_copy(update=fields)
            sql = "UPDATE jobs SET status = ?, record = ? WHERE id = ?"
            self._database.execute(sql, job.status, job.model_dump_json(), job_id)
            return job

    def cancel(self, job_id: str, now: datetime) -> None:
        """One that is running stops at once, even within a model call."""
        with self._database.transaction():
            job = self.find(job_id)
            if job is None or job.ended_at:
                raise Conflict(f"{job_id} is not running, so there is nothing to cancel.")
            if job.status == "queued":
                self.update(job_id, status="cancelled", ended_at=now)
            else:
                self.update(job_id, status="cancelling")

    def erase(self, holds: Callable[[str], bool]) -> None:
        """Blank what the jobs reported. `holds` is given each one's JSON."""
        holding = [name for name, record in self._database.execute("SELECT id, record FROM jobs") if holds(record)]
        blank = "json_set(record, '$.result', NULL, '$.error', NULL, '$.notices', json('[]'))"
        self._database.execute(f"UPDATE jobs SET record = {blank} WHERE id {AMONG}", as_list(holding))

    def _select(self, where: str, *parameters: object) -> list[Job]:
        return self._database.records(Job, f"SELECT record FROM jobs WHERE {where}", *parameters)
