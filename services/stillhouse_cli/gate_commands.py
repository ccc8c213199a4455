"""Commands with which the owner decides what the agent becomes."""

from pathlib import Path
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, fail, opened
from stillhouse_cli.direction_lines import request_lines
from stillhouse_cli.gate_lines import persona_lines, proposal_lines, revision_line, summary_lines, trial_lines
from stillhouse_cli.outbox_lines import context_lines, draft_line
from stillhouse_cli.terminal import progress_bar, show, warn

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="One proposal or request, or any number of drafts.")]


@app.command()
def proposals(
    status: Annotated[str, typer.Option(help="pending, approved, rejected, stale, rolled_back or all.")] = "pending",
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the proposals that wait for you."""
    with opened(home) as agent:
        found = agent.proposals(status=status, limit=limit)
    lines = [line for proposal in found for line in summary_lines(proposal)]
    show(found, lines or ["There are none. `stillhouse cycle` makes what proposals it can."], as_json=as_json)


@app.command("show")
def show_(
    item: Annotated[str, typer.Argument(metavar="ID", help="A proposal, a revision, a draft or a request.")],
    trial: Annotated[bool, typer.Option("--trial", help="Answer a few recent situations before and after.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Print only the proposed text, for editing.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a proposal with its diff and evidence, a revision with its diff, or a draft with what it answers."""
    with opened(home) as agent:
        if item.startswith("out-") and not trial:
            draft = agent.draft(item)
            show(draft, [draft.whole] if text else context_lines(draft), as_json=as_json)
            return
        if item.startswith("req-"):
            found = [request for closed in (False, True) for request in agent.requests(closed=closed)]
            request = next((request for request in found if request.id == item), None)
            if not request:
                fail(f"There is no request {item}. `stillhouse requests` lists them.")
            show(request, request_lines(request), as_json=as_json)
            return
        if item.startswith("rev-") and not (trial or text):
            revision = agent.revision(item)
            show(revision, [revision_line(revision), "", revision.diff], as_json=as_json)
            return
        proposal = agent.proposal(item)
        if trial:
            with progress_bar() as progress:
                tried = agent.trial(item, progress=progress)
            show(dict(proposal) | {"trial": tried}, [*proposal_lines(proposal), *trial_lines(tried)], as_json=as_json)
        elif not text:
            show(proposal, proposal_lines(proposal), as_json=as_json)
        elif proposal.content is None:
            fail(f"{item} only deletes, so it has no text.")
        else:
            show(proposal, [proposal.content.removesuffix("\n")], as_json=as_json)


@app.command()
def approve(
    ids: Ids,
    file: Annotated[
        Path | None, typer.Option(help="Your edited version of `show ID --text`, to write instead.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply a proposal to the character, grant a request, or release drafts from the outbox."""
    from stillhouse.store import read_editable

    with opened(home) as agent:
        content = read_editable(file) if file else None
        if _are_drafts(ids):
            drafts = agent.approve_drafts(*ids, content=content)
            show(drafts, map(draft_line, drafts), as_json=as_json)
            adapter = agent.status().deployment.adapter
            if not (adapter and adapter.attached):
                warn("No adapter is running. `stillhouse run --session 0` publishes what is released.")
            return
        if ids[0].startswith("req-"):
            if file:
                fail("A request cannot be edited. Approve it as it is, or reject it.", 2)
            request = agent.answer_request(ids[0], approve=True)
            show(request, request_lines(request), as_json=as_json)
            raise typer.Exit(request.status == "failed")
        revision = agent.approve(ids[0], content=content)
    show(revision, [revision_line(revision), f"To undo it: `stillhouse rollback {revision.id}`."], as_json=as_json)


@app.command()
def reject(
    ids: Ids,
    reason: Annotated[str, typer.Option(help="Why. The model sees it when it next drafts something like this.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Refuse a proposal, a request or drafts, and remember why."""
    with opened(home) as agent:
        if _are_drafts(ids):
            drafts = agent.reject_drafts(*ids, reason=reason)
            show(drafts, map(draft_line, drafts), as_json=as_json)
            return
        if ids[0].startswith("req-"):
            request = agent.answer_request(ids[0], reason)
            show(request, request_lines(request), as_json=as_json)
            return
        proposal = agent.reject(ids[0], reason)
    show(proposal, summary_lines(proposal), as_json=as_json)


@app.command()
def history(
    limit: Annotated[int, typer.Option(help="The most revisions to show.")] = 20,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the character's revisions, your own edits among them."""
    with opened(home) as agent:
        revisions = agent.history(limit=limit)
    show(revisions, map(revision_line, revisions), as_json=as_json)


@app.command()
def rollback(
    revision_id: Annotated[str, typer.Argument(metavar="REVISION", help="The one to undo, from `stillhouse history`.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a revision: put its files back as they were before it."""
    with opened(home) as agent:
        revision = agent.rollback(revision_id)
    show(revision, [revision_line(revision), f"To undo this: `stillhouse rollback {revision.id}`."], as_json=as_json)


@app.command()
def persona(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show the character, with each skill's outcomes and each rule's compliance."""
    with opened(home) as agent:
        report = agent.persona()
    show(report, persona_lines(report), as_json=as_json)


def _are_drafts(ids: list[str]) -> bool:
    are_drafts = all(name.startswith("out-") for name in ids)
    if not are_drafts and len(ids) > 1:
        fail("Only drafts, whose ids begin with out-, can be decided several at once. Give one proposal at a time.", 2)
    return are_drafts
