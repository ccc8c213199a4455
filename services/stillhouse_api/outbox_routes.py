"""The owner's hold on outward action: the outbox, the pause switch, periods of activity and reports."""

from datetime import date

from fastapi import APIRouter
from pydantic import Field

from stillhouse.health import ActivityReport
from stillhouse.outbox import Activity, Draft, DraftInContext, OutboxFilter, Period, activity, begin_period
from stillhouse.store import MAX_PERIOD_MINUTES, Autonomy
from stillhouse_api.calls import MAX_PAGE, Body, Owner, Page
from stillhouse_api.gate_routes import Approval, Rejection

router = APIRouter(tags=["outbox"])


class Several(Body):
    ids: list[str] = Field(min_length=1, max_length=MAX_PAGE)


class SeveralApproved(Several, Approval):
    pass


class SeveralRejected(Several, Rejection):
    pass


class PeriodOrder(Body):
    minutes: int = Field(60, ge=0, le=MAX_PERIOD_MINUTES)
    autonomy: Autonomy = "approve"


class ReportOrder(Body):
    day: date | None = Field(None, strict=False)
    weekly: bool = False


@router.get("/outbox")
def outbox(call: Owner, page: Page, status: OutboxFilter = "open") -> list[Draft]:
    """The drafts that have yet to go out, or those with a status, or `all`."""
    with call.agent() as agent:
        return page.of(agent.outbox(status=status, limit=page.limit + 1, offset=page.offset))


@router.get("/outbox/{id}")
def draft(call: Owner, id: str) -> DraftInContext:
    """One draft, with the outside text that it answers."""
    with call.agent() as agent:
        return agent.draft(id)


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


@router.post("/outbox-approvals")
def approve_drafts(call: Owner, body: SeveralApproved) -> list[Draft]:
    """Releases all of them, or none."""
    with call.agent() as agent:
        return agent.approve_drafts(*body.ids, content=body.content)


@router.post("/outbox-rejections")
def reject_drafts(call: Owner, body: SeveralRejected) -> list[Draft]:
    """Rejects all of them, or none."""
    with call.agent() as agent:
        return agent.reject_drafts(*body.ids, reason=body.reason)


@router.post("/pause")
def pause(call: Owner) -> Activity:
    """Stops all outward action."""
    with call.agent() as agent:
        return agent.pause()


@router.post("/resume")
def resume(call: Owner) -> Activity:
    """Lets outward action go on."""
    with call.agent() as agent:
        return agent.resume()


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


@router.post("/reports")
def write_report(call: Owner, body: ReportOrder | None = None) -> ActivityReport:
    """Writes the report of a day, or of the week that ends with it."""
    order = body or ReportOrder()
    with call.agent() as agent:
        return agent.report(day=order.day, weekly=order.weekly)
