"""Lineage above the patterns: what the character came from, and what in it depends on an author or a pattern."""

from stillhouse.acting.actions import Actions
from stillhouse.acting.outward.outbox import Outbox
from stillhouse.errors import NotFound
from stillhouse.memory.episode import shown_name
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.revocation import Revocation, find_author, revoke
from stillhouse.mind.heartbeat.goals import GOALS
from stillhouse.mind.insights import Insights
from stillhouse.operations.reviewing import ProposalSummary, Revision, revision_of, settle_if_free, summary_of
from stillhouse.persona.audit import Audit
from stillhouse.persona.files import Files, kind_and_name, read_files, text_node
from stillhouse.persona.history import revision_id
from stillhouse.store.lineage import ancestors, author_node, descendants
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Descent(Record):
    subject: str
    revisions: list[Revision] = []
    skills: list[str] = []
    """For an answer, those in its prompt."""
    proposals: list[ProposalSummary]
    patterns: list[Pattern]
    episodes: list[str]
    authors: list[str]


class Dependent(Record):
    path: str
    revision: str | None
    """The first one that brought the influence in. Rolling it back takes the influence out."""


class RevocationReport(Revocation):
    dependents: list[Dependent]
    """The character's files that came from this author's calls. They stay until the owner changes them."""
    stale_proposals: list[str]


def descent(workspace: Workspace, item: str) -> Descent:
    """Of a proposal, a revision, an answer, a draft, an insight, a goal, or a character's file by path or name."""
    files, database, audit = settle_if_free(workspace), workspace.database, Audit(workspace.database)
    events, skills = [], []
    if paths := [
        path for path in files.texts if item in (path, path.removesuffix("/SKILL.md"), kind_and_name(path)[1])
    ]:
        item, nodes = paths[0], [text_node(files.texts[paths[0]])]
        events = [event for event in audit.revisions() if item in [change.path for change in event.changes]]
    elif item.startswith("prop-"):
        nodes = [workspace.gate.proposals.get(item).content.id]
        events = [event for event in audit.about(item) if event.revision]
    elif item.startswith("rev-"):
        events = [event := workspace.gate.history.get(item)]
        nodes = [text_node(change.after) for change in audit.texts(event.changes) if change.after]
        nodes += [event.subject] if event.action == "approved" and event.subject else []
    elif (item.startswith("out-") and not Outbox(database).get(item).text) or (
        item.startswith("goal-") and GOALS.get(database, item)
    ):
        nodes = [item]
    elif item.startswith("ins-"):
        nodes = [Insights(database).get(item).insight.id]
    elif item.startswith(("ans-", "out-")):
        action = Actions(database).get(item)
        nodes, skills = [action.id, action.episode, *action.recalled], list(action.skills)
    else:
        raise NotFound(f"Nothing has the id or name {item}. `stillhouse search` and `stillhouse persona` show them.")
    found, patterns = sorted({*nodes, *ancestors(database, nodes)}), workspace.memory.patterns
    return Descent(
        subject=item,
        revisions=[revision_of(workspace, event) for event in events],
        skills=skills,
        proposals=[summary_of(workspace.gate.proposals.get(node)) for node in found if node.startswith("prop-")],
        patterns=[patterns.get(patterns.number_of(n), workspace.clock()) for n in found if n.startswith("pat-")],
        episodes=[node for node in found if node.startswith("ep-")],
        authors=[shown_name(node.removeprefix(author_node(""))) for node in found if node.startswith(author_node(""))],
    )


def dependents(workspace: Workspace, files: Files, *nodes: str) -> list[Dependent]:
    below = descendants(workspace.database, nodes)
    since: dict[str, int | None] = {}
    for event in Audit(workspace.database).revisions():
        for change in event.changes:
            if f"text:{change.after}" in below:
                since.setdefault(change.path, event.revision)
            else:
                since.pop(change.path, None)
    return [
        Dependent(path=path, revision=revision_id(since[path]) if path in since else None)
        for path, text in files.texts.items()
        if text_node(text) in below
    ]


def revoke_author(workspace: Workspace, name: str, *, undo: bool, apply: bool) -> RevocationReport:
    gate, database, now = workspace.gate, workspace.database, workspace.clock()
    with workspace.working("revoke"):
        files = gate.settle(now)
        with database.transaction(keep=apply):
            revocation = revoke(workspace.memory, name, now, undo=undo, apply=apply)
            stale = gate.mark_stale(files, now)
        influenced = [] if undo else dependents(workspace, files, author_node(find_author(database, name)))
        return RevocationReport(**dict(revocation), dependents=influenced, stale_proposals=stale)


def shaped_by(workspace: Workspace, node: str) -> list[str]:
    return [dependent.path for dependent in dependents(workspace, read_files(workspace.home.root), node)]
