"""Deciding one draft, and periods of activity."""

from fastapi import APIRouter
from pydantic import Field

from stillhouse.outbox import Activity, Draft, Period, activity, begin_period
from stillhouse.store import MAX_PERIOD_MINUTES, Autonomy
from stillhouse_api.binding import Body
from stillhouse_api.calls import Owner
from stillhouse_api.endpoints import Approval, Rejection

router = APIRouter(tags=["outbox"])


class PeriodOrder(Body):
    minutes: int = Field(60, ge=0, le=MAX_PERIOD_MINUTES)
    autonomy: Autonomy = "approve"


@router.post("/outbox/{id}/approve")
def approve_draft(call: Owner, id: str, body: Approval | None = None) -> Draft:
    """Releases it, or your `content`. For a post, the first line of `content` is its title."""
    with call.agent() as agent:
        return agent.approve_drafts(id, content=body.content if body else None)[0]


@router.post("/outbox/{id}/reject")
def reject_draft(call: Owner, id: str, body: Rejection) -> Draft:
    """It counts against the skills that shaped it."""
    with call.agent() as agent:
        return agent.reject_drafts(id, reason=body.reason)[0]


@router.post("/periods", status_code=201)
def open_period(call: Owner, body: PeriodOrder | None = None) -> Period:
    """The attached adapter takes it up within seconds. It replaces one that is open."""
    order = body or PeriodOrder()
    with call.workspace() as workspace:
        return begin_period(workspace, order.minutes, order.autonomy)


@router.get("/activity")
def outward_activity(call: Owner) -> Activity:
    """The latest period with its counts, and the pause."""
    with call.workspace() as workspace:
        return activity(workspace)
