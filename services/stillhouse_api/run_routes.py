"""Starting, watching, cancelling and replaying runs, and checking the home."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from stillhouse.agent import MAX_DAYS
from stillhouse.backup import Verification
from stillhouse.distill import DistillPlan
from stillhouse.errors import BadInput
from stillhouse.exam import SCORE_MODEL
from stillhouse.health import Finding, Status, examine
from stillhouse.tracing import Replay, RunSummary, cancel_run, run_summary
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
    return _queued(call, body.kind, body.days)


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


@router.post("/doctor/model", status_code=202)
def score_model(call: Owner) -> RunSummary:
    """Queues a run that scores the chat model, since that takes minutes. The run's `result` is the score."""
    return _queued(call, SCORE_MODEL)


def _queued(call: Call, kind: str, days: int | None = None) -> RunSummary:
    with call.workspace() as workspace:
        job = call.host.submit(workspace, kind, days)
        call.response.headers["Location"] = f"{PREFIX}/runs/{job.id}"
        return run_summary(workspace.database, job.id)


def _shown(run: RunSummary, call: Call) -> RunSummary:
    """A beat's result holds notes and the inbox's files. Like all that `doctor` finds, they are for the owner alone."""
    is_withheld = run.kind in ("heartbeat", SCORE_MODEL) and call.scope != "owner"
    return run.model_copy(update={"result": None}) if is_withheld else run
