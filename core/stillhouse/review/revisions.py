"""The character's history as the owner sees it, and `rollback`."""

from datetime import datetime

from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.diffs import unified_diff
from stillhouse.persona.files import Change
from stillhouse.persona.history import revision_id
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Proposals
from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace


class Revision(Record):
    id: str
    at: datetime
    action: str
    subject: str | None
    """The proposal that was approved, or the revision that was rolled back."""
    title: str
    note: str
    paths: list[str]
    diff: str


def history(workspace: Workspace, limit: int, offset: int) -> list[Revision]:
    """Newest first."""
    workspace.read_character()
    events = Audit(workspace.database).revisions()[::-1][offset : offset + limit]
    return [revision_of(workspace.database, event) for event in events]


def timeline(database: Database, path: str, limit: int, offset: int) -> list[tuple[Revision, Change]]:
    """The revisions that touched one file, newest first, each with what it did to that file."""
    events = [e for e in reversed(Audit(database).revisions()) if any(c.path == path for c in e.changes)]
    return [
        (revision_of(database, event), change)
        for event in events[offset : offset + limit]
        for change in changes_of(database, event)
        if change.path == path
    ]


def changes_of(database: Database, event: Event) -> list[Change]:
    return Audit(database).texts(event.changes)


def undoing(database: Database, proposal_id: str, persona: Persona) -> list[Change]:
    """What would take an approval back. Empty if one of its files has changed since."""
    approvals = [event for event in Audit(database).about(proposal_id) if event.action == "approved"]
    made = changes_of(database, approvals[-1]) if approvals else []
    if any(persona.texts.get(change.path) != change.after for change in made):
        return []
    return [Change(path=change.path, before=change.after, after=change.before) for change in made]


def revision_of(database: Database, event: Event) -> Revision:
    titles = {"created": "The first character", "edited": "Your edit", "rolled_back": f"Rolled back {event.subject}"}
    return Revision(
        id=revision_id(event.revision),
        at=event.at,
        action=event.action,
        subject=event.subject,
        title=titles.get(event.action) or Proposals(database).get(event.subject or "").content.title,
        note=event.note,
        paths=[change.path for change in event.changes],
        diff=unified_diff(changes_of(database, event)),
    )


def roll_back(workspace: Workspace, name: str) -> Revision:
    with workspace.writing("rollback"):
        return revision_of(workspace.database, workspace.gate.rollback(name, workspace.clock()))
