"""Deciding what the agent becomes. `show`, `approve` and `reject` also take drafts and requests."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, fail
from stillhouse_cli.commands.heartbeat import request_lines
from stillhouse_cli.commands.outbox import context_lines, draft_line
from stillhouse_cli.commands.trials import trial_lines
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, progress_bar, quoted, sections, show, table, warn

if TYPE_CHECKING:
    from stillhouse import Agent
    from stillhouse.review import PersonaReport, Proposal, ProposalSummary, Revision, Trial


Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="One proposal or request, or any number of drafts.")]


@app.command()
def proposals(
    status: Annotated[
        str, typer.Option(help="pending, worse, approved, rejected, stale, rolled_back or all.")
    ] = "pending",
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the proposals that wait for you."""
    with opened(home) as agent:
        found = agent.proposals(status=status, limit=limit)
        stopped = agent.proposals(status="worse") if status == "pending" and not as_json else []
    lines = [line for proposal in found for line in summary_lines(proposal)]
    show(found, lines or ["There are none. `stillhouse cycle` makes what proposals it can."], as_json=as_json)
    if stopped:
        warn(f"{len(stopped)} more did worse in their trials: `stillhouse proposals --status worse`.")


@app.command("show")
def show_(
    item: Annotated[str, typer.Argument(metavar="ID", help="A proposal, a revision, a draft or a request.")],
    trial: Annotated[bool, typer.Option("--trial", help="Try it now: answer without it and with it.")] = False,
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
        tried = None
        if trial:
            with progress_bar() as progress:
                tried = agent.trial(item, progress=progress)
        proposal = agent.proposal(item)
        if tried:
            show(dict(proposal) | {"trial": tried}, _proposal_lines(proposal, tried), as_json=as_json)
        elif not text:
            show(proposal, _proposal_lines(proposal, proposal.last_trial), as_json=as_json)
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
    public: Annotated[
        bool | None,
        typer.Option(
            "--public/--private", help="Whether public texts may draw on it. Also for a rule, skill, pattern or import."
        ),
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply a proposal to the character, grant a request, or release drafts from the outbox."""
    from stillhouse.store import read_editable

    if public is not None and ids[0].startswith(("out-", "req-")):
        fail("A draft or a request has no audience to choose. Leave out --public and --private.", 2)
    with opened(home) as agent:
        content = read_editable(file) if file else None
        if public is not None and not file and not any(_is_undecided(agent, name) for name in ids):
            changed = [audience for name in ids for audience in agent.set_audience(name, public=public)]
            lines = [f"{it.subject} is {'public' if it.is_public else 'private'}." for it in changed]
            show(changed, lines, as_json=as_json)
            return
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
        revision = agent.approve(ids[0], content=content, public=public)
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
def persona(
    template: Annotated[str | None, typer.Option(help="Change to this character: a name or a folder.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the character, with each skill's outcomes and each rule's compliance."""
    with opened(home) as agent:
        if template:
            revision = agent.use_template(template)
            said = f"Changed. What you taught it stays. To undo it: `stillhouse rollback {revision.id}`."
            show(revision, [said], as_json=as_json)
            return
        report = agent.persona()
    show(report, _persona_lines(report), as_json=as_json)


def _is_undecided(agent: "Agent", name: str) -> bool:
    return name.startswith("prop-") and agent.proposal(name).status != "approved"


def _are_drafts(ids: list[str]) -> bool:
    are_drafts = all(name.startswith("out-") for name in ids)
    if not are_drafts and len(ids) > 1:
        fail("Only drafts, whose ids begin with out-, can be decided several at once. Give one proposal at a time.", 2)
    return are_drafts


def summary_lines(proposal: "ProposalSummary") -> Iterator[str]:
    deletes = f", {len(proposal.deletions)} DELETION(S)" if proposal.deletions else ""
    facts = f"{proposal.tokens_added:+} tokens{deletes}, {'public' if proposal.is_public else 'private'}"
    yield f"{proposal.id}  {proposal.status:<8}  {proposal.title} ({facts})"
    if proposal.layer in ("corrections", "regressions"):  # Code has counted the evidence.
        yield f"    {proposal.reason}"
    if proposal.tally:
        yield f"    {proposal.tally.summary}"


def _proposal_lines(proposal: "Proposal", trial: "Trial | None") -> Iterator[str]:
    where = "each prompt for which it is chosen" if proposal.kind == "skill" else "each prompt"
    rows = {
        "Proposal": f"{proposal.id}, by {proposal.layer}, {proposal.created_at:%Y-%m-%d}",
        "Status": f"{proposal.status}. {proposal.note}".strip(),
        "Reason": proposal.reason,
        "Audience": proposal.audience,
        "Cost": f"{proposal.tokens_added:+} tokens in {where}",
        "Trial": proposal.tally.summary if proposal.tally else "Not tried yet.",
        "Evidence": f"{listed(proposal.trust_mix)}; {proposal.authors} outside author(s), {proposal.days} day(s)",
    }
    if proposal.layer == "heartbeat":  # It reaches no answer's prompt, and rests on the agent's own record.
        del rows["Cost"], rows["Trial"], rows["Evidence"]
    moved = proposal.moved
    if moved:
        rows["Moved"] = f"{moved.meaning:.0%} in meaning, {moved.words:.0%} of the words"
    yield from (proposal.title, "", *table(rows), "")
    yield from (f"DELETION  {deletion}" for deletion in proposal.deletions)
    yield proposal.diff
    if proposal.evidence:
        yield "\nEvidence"
    for item in proposal.evidence:
        yield f"  {item.id}  {item.source_type}, trust {item.trust_score:.2f}{', CITED' if item.is_cited else ''}"
        if item.text != item.id:
            yield from quoted(item.text, "    ")
    yield from sections({"It would have been chosen for": [f"| {text}" for text in proposal.chosen_for]})
    if trial:
        yield from trial_lines(trial)
    if proposal.status in ("pending", "worse"):
        flag = " --public" if proposal.wants_to_be_public else ""
        yield f"\nstillhouse approve {proposal.id}{flag}\nstillhouse reject {proposal.id} --reason TEXT"


def revision_line(revision: "Revision") -> str:
    paths = ", ".join(revision.paths[:3]) + (" and more" if len(revision.paths) > 3 else "")
    title = f"Approved {revision.subject}: {revision.title}" if revision.action == "approved" else revision.title
    paths += "; private" if revision.private else ""
    return f"{revision.id}  {revision.at:%Y-%m-%d %H:%M}  {title} ({paths}). {revision.note}".strip()


def _persona_lines(persona: "PersonaReport") -> Iterator[str]:
    yield from (persona.identity, "", f"Constitution: {len(persona.constitution)} file(s)")
    yield from (f"  {path}" for path in persona.constitution)
    yield f"Rules: {len(persona.rules)}"
    for rule in persona.rules:
        kept = rule.compliance
        record = (
            f"{kept.checked} checked, {kept.kept_at_once} kept at once, {kept.kept} in the end" if kept else "no check"
        )
        yield f"  {rule.name}: {record}, {'public' if rule.is_public else 'private'}"
    yield f"Skills: {len(persona.skills)}"
    for skill in persona.skills:
        record = f"{skill.uses} use(s), {skill.good} good, {skill.bad} bad, {skill.tokens} tokens"
        yield f"  {skill.name}: {record}, {'public' if skill.is_public else 'private'}"
    yield f"It takes up to about {persona.tokens:,} of the {persona.budget:,} tokens that it may."
    yield from (f"Left out: {problem}" for problem in persona.problems)
    yield from persona.notices
    yield from undecided_lines(persona.undecided)


def undecided_lines(paths: list[str]) -> Iterator[str]:
    for path in paths:
        or_else = (
            "`--private` keeps it so" if path.startswith("rules/") else "`stillhouse rollback` takes the change back"
        )
        yield (
            f"{path} came from something private, so public texts go without it, and every draft waits for you. "
            f"`stillhouse approve {path} --public` makes it public, and {or_else}."
        )
