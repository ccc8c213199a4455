"""`meditate`. The other experiments name further homes by their folders, and no route takes a path."""

from fastapi import APIRouter
from pydantic import Field

from stillhouse.agent import MAX_DAYS
from stillhouse.laboratory import MeditationReport, meditate_on
from stillhouse_api.binding import Body
from stillhouse_api.calls import Checker

router = APIRouter(tags=["runs"])


class MeditationOrder(Body):
    days: int | None = Field(None, ge=1, le=MAX_DAYS)
    cycles: int = Field(100, ge=1, le=1000)


@router.post("/meditations")
def meditate(call: Checker, body: MeditationOrder | None = None) -> MeditationReport:
    """Models the agent's own record, and says which habits paid off. It calls no model."""
    order = body or MeditationOrder()
    with call.workspace() as workspace:
        return meditate_on(workspace, order.days, order.cycles)
