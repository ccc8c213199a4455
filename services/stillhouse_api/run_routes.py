"""Starting, watching, cancelling and replaying runs, and checking the home."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from stillhouse.agent import MAX_DAYS
from stillhouse.doctor import Finding, examine
from stillhouse.errors import BadInput
from stillhouse.operations.learning import DistillPlan
from stillhouse.operations.replay import Replay
from stillhouse.operations.run_log import RunSummary, cancel_run, run_summary
from stillhouse.operations.status import Status, Verification
from stillhouse_api.calls import Body, Call, Owner, Page, Reader
from stillhouse_api.guard import PREFIX

router = APIRouter(tags=["runs"])


RunKind = Literal[
    "distill",
    "insight",
    "skill-reflect",
    "rules-distill",
    "distill-identity",
    "amend-constitution",
    "stocktake",
    "cycle",
    "reindex",
    "heartbeat",
]


class Order(Body):
    kind: RunKind
    days: int | None = Field(None, ge=1, le=MAX_DAYS, description="For distill: only the episodes of the last days.")


class ReplayOrder(Body):
    live: bool = False


@router.post("/runs", status_code=202)
def start_run(call: Owner, body: Order) -> RunSummary:
    """Queues a run. Ask for it by its id to follow its progress."""
    if body.days and body.kind != "distill":
        raise BadInput("Only distill takes `days`. Leave it out.")
    with call.workspace() as workspace:
        job = call.host.submit(workspace, body.kind, body.days)
        call.response.headers["Location"] = f"{PREFIX}/runs/{job.id}"
        return run_summary(workspace.database, job.id)


@router.get("/runs")
def runs(call: Reader, page: Page) -> list[RunSummary]:
    """The latest runs and their cost."""
    with call.agent() as agent:
        return [_shown(run, call) for run in page.of(agent.runs(limit=page.limit + 1, offset=page.offset))]


@router.get("/runs/{id}")
def run(call: Reader, id: str) -> RunSummary:
    """Its `status` and `progress`; in the end, its `result` and `error`."""
    with call.workspace() as workspace:
        return _shown(run_summary(workspace.database, id), call)


@router.post("/runs/{id}/cancel")
def cancel(call: Owner, id: str) -> RunSummary:
    """The run stops before its next step. What it has committed stays."""
    with call.workspace() as workspace:
        cancel_run(workspace.database, id, workspace.clock())
        return run_summary(workspace.database, id)


@router.post("/runs/{id}/replay")
def replay(call: Owner, id: str, body: ReplayOrder | None = None) -> Replay:
    """Runs it again from its journal or, if `live`, on today's model."""
    with call.agent() as agent:
        return agent.replay(id, live=bool(body and body.live))


@router.get("/distill-plan")
def distill_plan(call: Reader, days: Annotated[int | None, Query(ge=1, le=MAX_DAYS)] = None) -> DistillPlan:
    """What a distill would read. It calls no model."""
    with call.agent() as agent:
        return agent.plan_distill(days=days)


@router.get("/status")
def status(call: Reader) -> Status:
    """What the home holds, and the lifetime counts."""
    with call.agent() as agent:
        return agent.status()


@router.get("/verify")
def verify(call: Owner) -> Verification:
    """Checks the episode log and the audit log."""
    with call.agent() as agent:
        return agent.verify()


@router.get("/doctor")
def doctor(call: Owner) -> list[Finding]:
    """Checks the home, the model server and the machine."""
    return examine(call.host.home, call.host.environment, call.host.shared)


def _shown(run: RunSummary, call: Call) -> RunSummary:
    """A beat's result holds notes and the inbox's files, which are for the owner alone."""
    return run.model_copy(update={"result": None}) if run.kind == "heartbeat" and call.scope != "owner" else run
