"""The inbox: proposals and drafts, one at a time, and the pause switch."""

from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from starlette.responses import Response

from stillhouse import heartbeat, outbox, review
from stillhouse.chat import recollection
from stillhouse.errors import BadInput
from stillhouse.llm import exam_notice
from stillhouse.outbox import adapter_state
from stillhouse.persona import undecided_files
from stillhouse.review import StatusFilter, owners_version
from stillhouse.runs import Job, Jobs
from stillhouse.text import as_file, clean_input
from stillhouse.trust import Doubt, doubts_in
from stillhouse.workspace import Workspace
from stillhouse_api.console.rendering import counted, page_of, url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit

GRACE = timedelta(seconds=30)

pages = Pages("inbox")


@pages.get("/inbox")
def first(visit: Visit) -> Response:
    if visit.inbox.proposals:
        return proposal(visit, visit.inbox.proposals[0].id)
    if visit.inbox.drafts:
        return draft(visit, visit.inbox.drafts[0].id)
    if visit.inbox.requests:
        return request(visit, visit.inbox.requests[0].id)
    return _in_inbox(visit, "inbox/empty", status=visit.agent.status(), schedule=visit.workspace.settings.schedule)


@pages.get("/proposals")
def proposals(visit: Visit) -> Response:
    status = visit.choice("status", get_args(StatusFilter), "all")
    found = visit.agent.proposals(status=status, limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("inbox/proposals", found=found, status=status, statuses=get_args(StatusFilter))


@pages.get("/proposals/{id}")
def proposal(visit: Visit, id: str) -> Response:
    task = visit.console.trials.about(id)
    shown = visit.agent.proposal(id)
    return _in_inbox(
        visit,
        "inbox/proposal",
        current=id,
        proposal=shown,
        trial=review.last_trial(visit.workspace.memory, id),
        task=task,
        mine=owners_version(visit.workspace.database, id),
    )


@pages.post("/proposals/{id}/approve", proposal)
def approve_proposal(visit: Visit, id: str) -> Response:
    following = _following(visit, id)
    revision = visit.agent.approve(id, content=visit.fields.get("content"), public="public" in visit.fields or None)
    said = f"Approved{' with your edit' if revision.note else ''}: {revision.title}"
    return visit.go(following, said, Undo(url("/proposals", id, "reopen")))


@pages.post("/proposals/{id}/reject", proposal)
def reject_proposal(visit: Visit, id: str) -> Response:
    following = _following(visit, id)
    rejected = visit.agent.reject(id, visit.text("reason"))
    return visit.go(following, f"Rejected: {rejected.title}", Undo(url("/proposals", id, "reopen")))


@pages.post("/proposals/{id}/reopen")
def reopen_proposal(visit: Visit, id: str) -> Response:
    review.reopen_proposal(visit.workspace, id)
    return visit.go(page_of(id), "It is open again.")


@pages.post("/proposals/{id}/trial")
def try_proposal(visit: Visit, id: str) -> Response:
    visit.console.trials.start(id, lambda workspace, progress: review.try_proposal(workspace, id, progress))
    return visit.go(f"{url('/proposals', id)}#trial")


@pages.post("/proposals/{id}/pick", proposal)
def pick(visit: Visit, id: str) -> Response:
    number = visit.choice("number", [str(number) for number in range(1, 100)])
    visit.agent.pick(id, int(number), visit.choice("choice", ("a", "b", "neither")))
    return visit.go(f"{url('/proposals', id)}#trial")


@pages.get("/drafts")
def drafts(visit: Visit) -> Response:
    status = visit.choice("status", get_args(outbox.OutboxFilter), "all")
    found = visit.agent.outbox(status=status, limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("inbox/drafts", found=found, status=status, statuses=get_args(outbox.OutboxFilter))


@pages.post("/drafts/approve")
def approve_drafts(visit: Visit) -> Response:
    return _approve(visit, _chosen(visit), visit.here)


@pages.post("/drafts/reject")
def reject_drafts(visit: Visit) -> Response:
    return _reject(visit, _chosen(visit), visit.here)


@pages.post("/drafts/reopen")
def reopen_drafts(visit: Visit) -> Response:
    reopened = outbox.reopen_drafts(visit.workspace, _chosen(visit))
    return visit.go(page_of(reopened[0].id), "Your decision is undone.")


@pages.get("/drafts/{id}")
def draft(visit: Visit, id: str) -> Response:
    shown = visit.agent.draft(id)
    recalled = [recollection(visit.workspace.memory, item) for item in shown.recalled]
    return _in_inbox(visit, "inbox/draft", current=id, draft=shown, recalled=recalled)


@pages.post("/drafts/{id}/approve", draft)
def approve_draft(visit: Visit, id: str) -> Response:
    return _approve(visit, [id], _following(visit, id))


@pages.post("/drafts/{id}/reject", draft)
def reject_draft(visit: Visit, id: str) -> Response:
    return _reject(visit, [id], _following(visit, id))


@pages.get("/requests/{id}")
def request(visit: Visit, id: str) -> Response:
    return _in_inbox(visit, "inbox/request", current=id, request=heartbeat.find_request(visit.workspace.database, id))


@pages.post("/requests/{id}", request)
def answer_request(visit: Visit, id: str) -> Response:
    following = _following(visit, id)
    closed = visit.agent.answer_request(id, visit.text("text"), approve="approve" in visit.fields)
    if closed.status == "failed":
        return visit.go(page_of(id))
    said = closed.status.capitalize() if closed.answer or closed.needs_approval else "Dismissed"
    return visit.go(following, f"{said}. {closed.note}".strip())


@pages.post("/pause")
def pause(visit: Visit) -> Response:
    visit.agent.pause()
    return visit.go(visit.here)


@pages.post("/resume")
def resume(visit: Visit) -> Response:
    visit.agent.resume()
    return visit.go(visit.here, "Outward action goes on again.")


@dataclass(frozen=True)
class Warnings:
    unknown_drafts: int
    failed: Job | None
    about_the_model: str | None
    is_reading: bool
    """On Moltbook, with no draft yet to show for it."""
    undecided: list[str]
    doubts: list[Doubt]


def warnings_for(workspace: Workspace) -> Warnings:
    activity = outbox.activity(workspace)
    return Warnings(
        unknown_drafts=activity.outbox.get("unknown", 0),
        failed=Jobs(workspace.database).last_failure(),
        about_the_model=exam_notice(workspace.database, workspace.settings.model.chat),
        is_reading=activity.is_active and not activity.paused and not any(activity.outbox.values()),
        undecided=undecided_files(workspace.database),
        doubts=doubts_in(workspace.memory),
    )


def _in_inbox(visit: Visit, template: str, current: str = "", **context: object) -> Response:
    return visit.page(template, current=current, warnings=warnings_for(visit.workspace), **context)


def _following(visit: Visit, item: str) -> str:
    following = visit.inbox.after(item)
    return page_of(following) if following else "/inbox"


def _chosen(visit: Visit) -> list[str]:
    ids = visit.fields.getlist("id")
    if not ids:
        raise BadInput("No draft is ticked. Tick those that you mean.")
    return ids


def _approve(visit: Visit, ids: list[str], following: str) -> Response:
    content = clean_input(as_file(visit.fields["content"]), "text") if "content" in visit.fields else None
    outbox.approve_drafts(visit.workspace, ids, content, GRACE)
    said = f"Approved {counted(len(ids), 'draft')}. Nothing goes out for {GRACE.seconds} seconds."
    adapter = adapter_state(visit.workspace.database, visit.workspace.clock())
    if not (adapter and adapter.attached):
        said = f"Approved {counted(len(ids), 'draft')}. No adapter is running; `stillhouse run` starts one."
    return visit.go(following, said, _reopening(ids))


def _reject(visit: Visit, ids: list[str], following: str) -> Response:
    visit.agent.reject_drafts(*ids, reason=visit.text("reason"))
    return visit.go(following, f"Rejected {counted(len(ids), 'draft')}.", _reopening(ids))


def _reopening(ids: list[str]) -> Undo:
    return Undo("/drafts/reopen", [("id", draft_id) for draft_id in ids])
