"""The noise pile, and the owner's decisions on patterns."""

from typing import Literal

from fastapi import APIRouter

from stillhouse.memory import Gated, Pattern
from stillhouse_api.calls import Owner, Page, Reader

router = APIRouter(tags=["memory"])


@router.get("/noise")
def noise(call: Reader, page: Page) -> list[Gated]:
    """What the noise gate holds."""
    with call.agent() as agent:
        return page.of(agent.noise()[page.offset :])


@router.post("/patterns/{id}/{decision}")
def decide(call: Owner, id: str, decision: Literal["vouch", "retract", "reinstate"]) -> Pattern:
    """The decision is `vouch`, `retract` or `reinstate`."""
    with call.agent() as agent:
        return {"vouch": agent.vouch, "retract": agent.retract, "reinstate": agent.reinstate}[decision](id)
