"""Taking a decision back, as the console's Undo does."""

from fastapi import APIRouter

from stillhouse import outbox, review
from stillhouse.outbox import Draft
from stillhouse.review import Proposal
from stillhouse_api.calls import Owner
from stillhouse_api.endpoints import Several

router = APIRouter()


@router.post("/proposals/{id}/reopen", tags=["gate"])
def reopen_proposal(call: Owner, id: str) -> Proposal:
    """Makes it pending again, as if it had not been decided. An approval is rolled back."""
    with call.workspace() as workspace:
        return review.reopen_proposal(workspace, id)


@router.post("/outbox-reopenings", tags=["outbox"])
def reopen_drafts(call: Owner, body: Several) -> list[Draft]:
    """Takes back the approval or rejection of all of them, or none. What has gone out cannot be."""
    with call.workspace() as workspace:
        return outbox.reopen_drafts(workspace, body.draft_ids)
