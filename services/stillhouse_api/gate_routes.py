"""Proposals, revisions, the character, and talking to it."""

from fastapi import APIRouter
from pydantic import Field

from stillhouse.chat import Answer, Outcome
from stillhouse.review import PersonaReport, Proposal, ProposalSummary, Revision, StatusFilter, Trial
from stillhouse_api.calls import Body, Owner, Page, Reader

router = APIRouter(tags=["gate"])


class Approval(Body):
    content: str | None = Field(None, description="Your own version of the text, to be written instead.")


class Rejection(Body):
    reason: str = Field(min_length=1)


class Question(Body):
    text: str = Field(min_length=1)
    conversation: str | None = None
    show_prompt: bool = False


class Feedback(Body):
    good: bool
    comment: str = ""


@router.get("/proposals")
def proposals(call: Reader, page: Page, status: StatusFilter = "pending") -> list[ProposalSummary]:
    """The pending ones, or those with another status, or `all`."""
    with call.agent() as agent:
        return page.of(agent.proposals(status=status, limit=page.limit + 1, offset=page.offset))


@router.get("/proposals/{id}")
def proposal(call: Owner, id: str) -> Proposal:
    """One proposal, with its diff and evidence."""
    with call.agent() as agent:
        return agent.proposal(id)


@router.post("/proposals/{id}/trial")
def trial(call: Owner, id: str) -> Trial:
    """Answers a few recent situations without the proposal and with it. It waits for the model."""
    with call.agent() as agent:
        return agent.trial(id)


@router.post("/proposals/{id}/approve")
def approve(call: Owner, id: str, body: Approval | None = None) -> Revision:
    """Applies it or, with `content`, your own version of its text."""
    with call.agent() as agent:
        return agent.approve(id, content=body.content if body else None)


@router.post("/proposals/{id}/reject")
def reject(call: Owner, id: str, body: Rejection) -> Proposal:
    """The model is shown the reason when it next drafts something like it."""
    with call.agent() as agent:
        return agent.reject(id, body.reason)


@router.get("/history")
def history(call: Reader, page: Page) -> list[Revision]:
    """The character's revisions, newest first."""
    with call.agent() as agent:
        return page.of(agent.history(limit=page.limit + 1, offset=page.offset))


@router.get("/history/{id}")
def revision(call: Reader, id: str) -> Revision:
    """One revision, with its diff."""
    with call.agent() as agent:
        return agent.revision(id)


@router.post("/history/{id}/rollback")
def rollback(call: Owner, id: str) -> Revision:
    """Puts a revision's files back as they were before it."""
    with call.agent() as agent:
        return agent.rollback(id)


@router.get("/persona")
def persona(call: Reader) -> PersonaReport:
    """The character, each skill's outcomes and each rule's compliance."""
    with call.agent() as agent:
        return agent.persona()


@router.post("/ask")
def ask(call: Owner, body: Question) -> Answer:
    """Answers you. `conversation` goes on from an earlier answer."""
    with call.agent() as agent:
        return agent.ask(body.text, conversation=body.conversation, show_prompt=body.show_prompt)


@router.post("/answers/{id}/feedback")
def feedback(call: Owner, id: str, body: Feedback) -> Outcome:
    """Rates an answer, which counts for the skills that shaped it."""
    with call.agent() as agent:
        return agent.feedback(id, good=body.good, comment=body.comment)
