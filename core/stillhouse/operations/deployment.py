"""How a home is being run, and the state of the services around it."""

from datetime import datetime, timedelta

from stillhouse.operations.indexing import index_problem
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

EMBEDDED = "embedded"
SILENT_AFTER = timedelta(minutes=3)


class AdapterState(Record):
    state: str
    detail: str
    seen_at: datetime


class Deployment(Record):
    variant: str
    workers: int | None
    """None if steps run in this process."""
    index: str
    adapter: AdapterState | None
    problems: list[str]


def note_adapter(workspace: Workspace, state: str, detail: str) -> AdapterState:
    noted = AdapterState(state=state, detail=detail, seen_at=workspace.clock())
    with workspace.writing("adapter"):
        workspace.database.set_fact("adapter", noted.model_dump_json())
    return noted


def deployment_of(workspace: Workspace) -> Deployment:
    # Each Compose file that makes a variant sets a variable of its own.
    parts = [value for name, value in sorted(workspace.environment.items()) if name.startswith("STILLHOUSE_VARIANT")]
    problems, workers = [index_problem(workspace)], None
    if workspace.shared.workers:
        workers = workspace.shared.workers.count()
        if workers is None:
            problems.append("Redis does not answer, so runs wait. Start it, or check REDIS_URL.")
        elif not workers:
            problems.append("No worker is connected, so runs wait. Start one.")
        workers = workers or 0
    return Deployment(
        variant=" + ".join(filter(None, parts)) or EMBEDDED,
        workers=workers,
        index="qdrant" if workspace.qdrant else "exact scan",
        adapter=None if {"air-gapped", "sealed"}.intersection(parts) else _adapter(workspace),
        problems=list(filter(None, problems)),
    )


def _adapter(workspace: Workspace) -> AdapterState | None:
    if (record := workspace.database.fact("adapter")) is None:
        return None
    last = AdapterState.model_validate_json(record)
    if workspace.clock() - last.seen_at < SILENT_AFTER:
        return last
    return last.model_copy(update={"state": "silent", "detail": "It has stopped reporting. Check its log."})
