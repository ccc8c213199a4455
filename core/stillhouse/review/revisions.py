"""The character's history as the owner sees it, and `rollback`."""

from datetime import datetime
from itertools import islice

from stillhouse.errors import NotFound
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.readers import Reader
from stillhouse.persona.audiences import changes_for, privacy_notice
from stillhouse.persona.audit import Audit, Event
from stillhouse.persona.diffs import unified_diff
from stillhouse.persona.files import Change, text_node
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
    private: list[str] = []
    """Those of the paths whose new text no public text may draw on."""


def history(workspace: Workspace, reader: Reader, limit: int, offset: int) -> list[Revision]:
    """Newest first."""
    workspace.read_character()
    database = workspace.database
    events = (event for event in reversed(Audit(database).revisions()) if is_shown(database, event, reader))
    return [revision_of(database, event, reader) for event in islice(events, offset, offset + limit)]


def revision_named(workspace: Workspace, reader: Reader, name: str) -> Revision:
    event = workspace.gate.history.get(name)
    if not is_shown(workspace.database, event, reader):
        raise NotFound(f"There is no revision {name}. `stillhouse history` lists them.")
    return revision_of(workspace.database, event, reader)


def is_shown(database: Database, event: Event, reader: Reader) -> bool:
    return reader is Reader.OWNER or bool(changes_for(database, event, reader))


def timeline(database: Database, path: str, limit: int, offset: int) -> list[tuple[Revision, Change]]:
    """The revisions that touched one file, newest first, each with what it did to that file."""
    events = [e for e in reversed(Audit(database).revisions()) if any(c.path == path for c in e.changes)]
    return [
        (revision_of(database, event, Reader.OWNER), change)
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


def revision_of(database: Database, event: Event, reader: Reader) -> Revision:
    audiences = Audiences(database)
    changes = changes_for(database, event, reader)
    titles = {"created": "The first character", "edited": "Your edit", "rolled_back": f"Rolled back {event.subject}"}
    if event.action == "approved" and not audiences.allows(reader, event.subject or ""):
        titles["approved"] = "A private proposal"
    return Revision(
        id=revision_id(event.revision),
        at=event.at,
        action=event.action,
        subject=event.subject,
        title=titles.get(event.action) or Proposals(database).get(event.subject or "").content.title,
        note=event.note,
        paths=[change.path for change in changes],
        diff=unified_diff(changes),
        private=[it.path for it in changes if it.after is not None and not audiences.is_public(text_node(it.after))],
    )


def revised(workspace: Workspace, event: Event) -> Revision:
    """One that the owner has just made. They are told of each file that will not apply in public."""
    for change in changes_of(workspace.database, event):
        notice = change.after and privacy_notice(workspace.database, change.path, change.after)
        if notice:
            workspace.notify(notice)
    return revision_of(workspace.database, event, Reader.OWNER)


def roll_back(workspace: Workspace, name: str) -> Revision:
    with workspace.writing("rollback"):
        return revision_of(workspace.database, workspace.gate.rollback(name, workspace.clock()), Reader.OWNER)
