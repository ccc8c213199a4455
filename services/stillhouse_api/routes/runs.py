"""Starting, watching and cancelling the runs that the server queues."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from stillhouse.agent import MAX_DAYS
from stillhouse.errors import BadInput
from stillhouse.exam import SCORE_MODEL, SCORE_MODEL_IN_FULL, SCORE_NOTES
from stillhouse.tracing import RunSummary, cancel_run, run_summary
from stillhouse_api.binding import Body
from stillhouse_api.calls import Call, Owner, Page, Reading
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
    "corrections",
    "regressions",
    "cycle",
    "reindex",
    "heartbeat",
]


class Order(Body):
    kind: RunKind
    days: int | None = Field(None, ge=1, le=MAX_DAYS, description="For distill: only the episodes of the last days.")


@router.post("/runs", status_code=202)
def start_run(call: Owner, body: Order) -> RunSummary:
    """Queues a run. Ask for it by its id to follow its progress."""
    if body.days and body.kind != "distill":
        raise BadInput("Only distill takes `days`. Leave it out.")
    return queue_run(call, body.kind, body.days)


@router.get("/runs")
def runs(call: Reading, page: Page) -> list[RunSummary]:
    """The latest runs and their cost."""
    with call.agent() as agent:
        return [_shown(run, call) for run in page.of(agent.runs(limit=page.limit + 1, offset=page.offset))]


@router.get("/runs/{id}")
def run(call: Reading, id: str) -> RunSummary:
    """Its `status` and `progress`; in the end, its `result` and `error`."""
    with call.workspace() as workspace:
        return _shown(run_summary(workspace.database, call.reader, id), call)


@router.post("/runs/{id}/cancel")
def cancel(call: Owner, id: str) -> RunSummary:
    """The run stops at once, also within a model call. What it has committed stays."""
    with call.workspace() as workspace:
        cancel_run(workspace.database, id, workspace.clock())
        return run_summary(workspace.database, call.reader, id)


def queue_run(call: Call, kind: str, days: int | None = None) -> RunSummary:
    with call.workspace() as workspace:
        job = call.host.submit(workspace, kind, days)
        call.response.headers["Location"] = f"{PREFIX}/runs/{job.id}"
        return run_summary(workspace.database, call.reader, job.id)


def _shown(run: RunSummary, call: Call) -> RunSummary:
    """A beat's result holds notes and the inbox's files. Like all that `doctor` finds, they are for the owner alone."""
    is_withheld = run.kind in ("heartbeat", SCORE_MODEL, SCORE_MODEL_IN_FULL, SCORE_NOTES) and call.scope != "owner"
    return run.model_copy(update={"result": None}) if is_withheld else run
