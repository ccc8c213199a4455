"""Which adapter a home has accepted, and how that adapter says it is."""

from datetime import datetime, timedelta

from stillhouse.errors import Conflict
from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

SILENT_AFTER = timedelta(minutes=3)
RENEWED_AFTER = timedelta(seconds=20)


class AdapterState(Record):
    state: str
    detail: str
    seen_at: datetime
    attached: bool = False
    """Whether it has the home's one place for an outward adapter."""
    left: bool = False
    """It stopped on purpose, so its silence is no fault."""


class _Lease(Record):
    name: str
    seen_at: datetime


def require_no_laboratory(workspace: Workspace) -> None:
    if workspace.is_laboratory:
        raise Conflict(
            "This home is a laboratory, which learns from anyone and so can have no adapter. Use a real home."
        )


def attach(workspace: Workspace, name: str) -> None:
    """Take or renew the one place. An adapter that restarts under its name has it back at once."""
    require_no_laboratory(workspace)
    database = workspace.database
    now = workspace.clock()
    with workspace.writing("adapter"), database.transaction():
        lease = _lease(workspace.database, workspace.clock())
        if lease and lease.name != name:
            raise Conflict(
                f"This home has an adapter already, for {lease.name.partition('/')[0]}. "
                "Stop that one, and allow three minutes if it was killed."
            )
        if lease is None or now - lease.seen_at >= RENEWED_AFTER:
            database.set_fact("adapter_lease", _Lease(name=name, seen_at=now).model_dump_json())


def note_adapter(workspace: Workspace, state: str, detail: str, name: str | None, *, leaving: bool) -> AdapterState:
    """A report with no name takes no place, and does not hide the state of the adapter that has it."""
    database = workspace.database
    noted = AdapterState(state=state, detail=detail, seen_at=workspace.clock(), attached=bool(name), left=leaving)
    with workspace.writing("adapter"), database.transaction():
        if name:
            attach(workspace, name)
        if name or not _lease(workspace.database, workspace.clock()):
            database.set_fact("adapter", noted.model_dump_json())
        if name and leaving:
            database.set_fact("adapter_lease", "")
    return noted


def adapter_state(database: Database, now: datetime) -> AdapterState | None:
    last = database.fact_as(AdapterState, "adapter")
    if last is None:
        return None
    last = last.model_copy(update={"attached": bool(_lease(database, now))})
    if last.left or now - last.seen_at < SILENT_AFTER:
        return last
    return last.model_copy(update={"state": "silent", "detail": "It has stopped reporting. Check its log."})


def _lease(database: Database, now: datetime) -> _Lease | None:
    lease = database.fact_as(_Lease, "adapter_lease")
    return lease if lease and abs(now - lease.seen_at) < SILENT_AFTER else None
