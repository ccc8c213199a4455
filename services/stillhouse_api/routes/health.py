"""Checking the home and the model."""

from fastapi import APIRouter

from stillhouse.exam import SCORE_MODEL, SCORE_MODEL_IN_FULL, SCORE_NOTES
from stillhouse.health import Finding, Part, examine
from stillhouse.tracing import RunSummary
from stillhouse_api.calls import Checker, Owner
from stillhouse_api.routes.runs import queue_run

router = APIRouter(tags=["runs"])


@router.get("/doctor")
def doctor(call: Checker, part: Part | None = None) -> list[Finding]:
    """Checks the home, the model server and the machine. The part `home` never waits for a model."""
    with call.host.until_stopped():
        return list(examine(call.host.home, call.host.environment, call.host.shared, part))


@router.post("/doctor/model", status_code=202)
def score_model(call: Owner, full: bool = False) -> RunSummary:
    """Queues a run that scores the chat model, since that takes minutes. The run's `result` is the score."""
    return queue_run(call, SCORE_MODEL_IN_FULL if full else SCORE_MODEL)


@router.post("/doctor/notes", status_code=202)
def score_notes(call: Owner) -> RunSummary:
    """Queues a run that measures the answers on the owner's own notes. The run's `result` has the counts."""
    return queue_run(call, SCORE_NOTES)
