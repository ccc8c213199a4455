"""Self-direction: how it stands, the agent's requests, and windows. A beat is started as a run."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from stillhouse.heartbeat import SHOWN, Direction, Request
from stillhouse.persona import MAX_WINDOW_MINUTES
from stillhouse_api.calls import MAX_PAGE, Body, Owner

router = APIRouter(tags=["direction"])


class RequestAnswer(Body):
    text: str = Field("", description="The agent reads it at a later beat.")
    approve: bool = Field(False, description="For a permission or a setting. Without it, such a request is declined.")


class WindowOrder(Body):
    minutes: int = Field(ge=0, le=MAX_WINDOW_MINUTES, description="0 closes it.")


@router.get("/direction")
def direction(call: Owner, limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = SHOWN) -> Direction:
    """Goals with their telemetry, stressors, standing, intents, the notebook and recipes."""
    with call.agent() as agent:
        return agent.direction(limit=limit)


@router.get("/requests")
def requests(call: Owner, closed: bool = False) -> list[Request]:
    """What the agent has asked of you, and notices."""
    with call.agent() as agent:
        return agent.requests(closed=closed)


@router.post("/requests/{id}/answer")
def answer_request(call: Owner, id: str, body: RequestAnswer) -> Request:
    """A request that needs approval is declined without it."""
    with call.agent() as agent:
        return agent.answer_request(id, body.text, approve=body.approve)


@router.put("/window")
def open_window(call: Owner, body: WindowOrder) -> Direction:
    """While it is open, low-risk outward actions need no approval."""
    with call.agent() as agent:
        return agent.open_window(body.minutes)
