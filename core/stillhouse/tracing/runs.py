"""Runs as the owner sees them. A server's job counts as one, even if it ended before it could begin a run."""

from collections.abc import Collection
from datetime import datetime

from pydantic import JsonValue

from stillhouse.memory.readers import Reader
from stillhouse.runs.driver import under_way
from stillhouse.runs.jobs import Job, Jobs, Position
from stillhouse.runs.runs import Runs
from stillhouse.store.database import Database
from stillhouse.store.records import Record


class RunSummary(Record):
    id: str
    kind: str
    status: str
    started_at: datetime
    has_journal: bool
    counts: dict[str, int]
    progress: Position | None = None
    result: dict[str, JsonValue] | None = None
    error: str | None = None
    notices: list[str] = []
    """These four are for runs that a server started. `result` is what the command prints as JSON."""


def run_summary(database: Database, reader: Reader, run_id: str) -> RunSummary:
    """What a run reports may name anything that it read."""
    summary = _summary(database, run_id)
    if reader is Reader.OWNER:
        return summary
    error = summary.error and "It failed. The owner can see why."
    return summary.model_copy(update={"result": None, "notices": [], "error": error})


def _summary(database: Database, run_id: str) -> RunSummary:
    counts = database.counts(run=run_id)
    job = Jobs(database).find(run_id)
    if job:
        has_journal = Runs(database).has_journal(run_id)
        return RunSummary(**dict(job), started_at=job.asked_at, has_journal=has_journal, counts=counts)
    is_under_way = run_id in under_way(database)
    run = Runs(database).get(run_id)
    job = job_behind(database, run_id)
    live: dict[str, object] = {"status": job.status, "progress": job.progress} if job else {}
    live |= {"status": "running"} if is_under_way and run.status == "abandoned" else {}
    return RunSummary.model_validate(dict(run) | live | {"started_at": run.clock, "counts": counts})


def job_behind(database: Database, run_id: str) -> Job | None:
    """The job with this id, or the one that is now working on this run, as a cycle does."""
    job = Jobs(database).find(run_id)
    if job:
        return job
    run = Runs(database).get(run_id)
    working = (job for job in Jobs(database).open() if job.status != "queued" and job.kind in (run.kind, "cycle"))
    return next(working, None) if run.status == "unfinished" else None


def run_summaries(
    database: Database, reader: Reader, limit: int, offset: int = 0, kinds: Collection[str] = ()
) -> list[RunSummary]:
    """Newest first. `kinds` narrows those that were not a server's job."""
    times = {run.id: run.clock for run in Runs(database).latest(offset + limit, kinds)}
    times |= {job.id: job.asked_at for job in Jobs(database).latest(offset + limit)}
    ids = sorted(times, key=times.__getitem__, reverse=True)
    return [run_summary(database, reader, run_id) for run_id in ids[offset : offset + limit]]


def cancel_run(database: Database, run_id: str, now: datetime) -> None:
    job = job_behind(database, run_id)
    Jobs(database).cancel(job.id if job else run_id, now)
