"""Contemplation: what the MCP server offers, over HTTP."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from stillhouse import contemplation
from stillhouse.contemplation import (
    MAX_THOUGHT_CHARACTERS,
    MOST_SIGNIFICANT,
    MOST_WORKING,
    Cleared,
    Contemplation,
    Insight,
    Insights,
    MemoryStats,
    Receipt,
    ThoughtType,
)
from stillhouse.text import clean_input
from stillhouse_api.binding import Body
from stillhouse_api.calls import Page, Reading

router = APIRouter(prefix="/contemplation", tags=["contemplation"])

OneToTen = Annotated[int, Field(ge=1, le=MOST_SIGNIFICANT)]


class NewThought(Body):
    thought_type: ThoughtType
    content: str = Field(min_length=1, max_length=MAX_THOUGHT_CHARACTERS)
    priority: OneToTen = 5


class InsightOrder(Body):
    thought_type: ThoughtType | None = None
    limit: int = Field(10, ge=1, le=MOST_WORKING)


class Threshold(Body):
    threshold: OneToTen


class Usefulness(Body):
    useful: bool


@router.get("", name="contemplation", summary="Contemplation")
def contemplation_status(call: Reading) -> Contemplation:
    """Whether it is running, and how long its queue is."""
    with call.workspace() as workspace:
        return contemplation.contemplation_status(workspace.database, call.reader, workspace.clock())


@router.post("/start")
def start_contemplation(call: Reading) -> Contemplation:
    """Begins to work through the queued thoughts."""
    with call.workspace() as workspace:
        started = contemplation.set_running(workspace, call.reader, True)
    call.host.has_work.set()
    return started


@router.post("/stop")
def stop_contemplation(call: Reading) -> Contemplation:
    """The thought that is under way is finished, and the rest stay queued."""
    with call.workspace() as workspace:
        return contemplation.set_running(workspace, call.reader, False)


@router.post("/thoughts", status_code=202)
def send_thought(call: Reading, body: NewThought) -> Receipt:
    """It is on the disk when this answers. Whoever sends it, it is outside text by the author `assistant`."""
    with call.workspace() as workspace:
        receipt = contemplation.send_thought(workspace, call.reader, body.thought_type, body.content, body.priority)
    call.host.has_work.set()
    return receipt


@router.get("/insights")
def insights(call: Reading, page: Page) -> list[Insight]:
    """The latest, used or not. Looking does not use them."""
    with call.workspace() as workspace:
        return page.of(Insights(workspace.database, call.reader).latest(page.limit + 1, page.offset))


@router.post("/insights/take")
def take_insights(call: Reading, body: InsightOrder | None = None) -> list[Insight]:
    """The best unused ones at or above the threshold, which then count as used."""
    with call.workspace() as workspace:
        order = body or InsightOrder()
        return contemplation.take_insights(workspace, call.reader, order.thought_type, order.limit)


@router.post("/insights/{id}/feedback")
def rate_insight(call: Reading, id: str, body: Usefulness) -> Insight:
    """Says whether an insight was useful, which sways later ranking."""
    with call.workspace() as workspace:
        return contemplation.rate_insight(workspace, call.reader, clean_input(id, "id"), body.useful)


@router.put("/threshold")
def set_threshold(call: Reading, body: Threshold) -> Contemplation:
    """Sets the least significance of an insight that is given out."""
    with call.workspace() as workspace:
        return contemplation.set_threshold(workspace, call.reader, body.threshold)


@router.get("/stats")
def memory_stats(call: Reading) -> MemoryStats:
    """Counts of thoughts and insights."""
    with call.workspace() as workspace:
        return contemplation.memory_stats(workspace, call.reader)


@router.post("/scratch/clear")
def clear_scratch(call: Reading) -> Cleared:
    """Removes the notes on finished thoughts."""
    with call.workspace() as workspace:
        return contemplation.clear_scratch(workspace)
