"""The noise pile, and the owner's decisions on patterns."""

from typing import Literal

from fastapi import APIRouter

from stillhouse import trust
from stillhouse.memory import Gated, Pattern
from stillhouse.text import clean_input
from stillhouse_api.calls import Owner, Page, Reading

router = APIRouter(tags=["memory"])


@router.get("/noise")
def noise(call: Reading, page: Page) -> list[Gated]:
    """What the noise gate holds."""
    with call.agent() as agent:
        return page.of(agent.noise()[page.offset :])


@router.post("/patterns/{id}/{decision}")
def decide(call: Owner, id: str, decision: Literal["vouch", "retract", "reinstate", "undo"]) -> Pattern:
    """The decision is `vouch`, `retract` or `reinstate`, or `undo` for the last of those."""
    with call.workspace() as workspace:
        return trust.decide_pattern(workspace, clean_input(id, "id"), decision)
