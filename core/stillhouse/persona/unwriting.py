"""Takes erased versions out of the character: its history then reads as if they had never been written."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.persona.audit import Audit, Event, Hashed
from stillhouse.persona.files import kind_and_name, read_files, text_hash, write_files
from stillhouse.store.blobs import drop_blobs
from stillhouse.store.database import Database
from stillhouse.store.files import discard_drafts, write_atomically
from stillhouse.store.records import make_id

NOTE = "Some or all of what it wrote was erased."


@dataclass
class Unwriting:
    revisions: list[Event] = field(default_factory=list)
    """Those that change, as they will be."""
    files: list[Hashed] = field(default_factory=list)
    """Each file whose present text is erased, with its last that is not."""
    paths: set[str] = field(default_factory=set)
    """Those of which no version is left."""
    texts: set[str] = field(default_factory=set)
    """The hashes that no revision names any more."""


def version_ids(database: Database, nodes: Collection[str]) -> set[str]:
    """An id has its revision in it, so that the owner can write the same text again."""
    written = ((event, change) for event in Audit(database).revisions() for change in event.changes)
    return {_version_id(event, change) for event, change in written if f"text:{change.after}" in nodes}


def _version_id(event: Event, change: Hashed) -> str:
    return make_id("ver", event.revision, change.after)


def unwriting_of(database: Database, ids: Collection[str]) -> Unwriting:
    plan = Unwriting()
    standing_in: dict[str, Hashed] = {}
    kept: list[Hashed] = []
    revisions = Audit(database).revisions()
    for event in revisions:
        changes = []
        for change in event.changes:
            before = standing_in.pop(change.path).after if change.path in standing_in else change.before
            if _version_id(event, change) in ids:
                standing_in[change.path] = Hashed(path=change.path, before=change.after, after=before)
            elif before != change.after:
                changes.append(change.model_copy(update={"before": before}))
        kept += changes
        if tuple(changes) != event.changes:
            note = NOTE if len(changes) < len(event.changes) else event.note
            plan.revisions.append(event.model_copy(update={"changes": tuple(changes), "note": note}))
    written = [change for event in revisions for change in event.changes]
    plan.files = list(standing_in.values())
    plan.paths = {change.path for change in written} - {change.path for change in kept}
    plan.texts = set(_hashes(written)) - set(_hashes(kept))
    return plan


def unwrite(database: Database, root: Path, ids: Collection[str]) -> list[Event]:
    """The files go first, since only the history says which they are. Return the revisions that changed."""
    plan = unwriting_of(database, ids)
    if not plan.revisions:
        return []
    audit = Audit(database)
    present = {path: text_hash(text) for path, text in read_files(root).texts.items()}
    for change in plan.files:
        discard_drafts(root / change.path)
    write_files(root, [(it.path, audit.text(it.after)) for it in plan.files if present.get(it.path) == it.before])
    _unname_in_reports(root, plan.paths)
    by_number = {event.revision: event for event in plan.revisions}
    audit.rewrite(lambda event: by_number.get(event.revision, event))
    drop_blobs(database, plan.texts)
    return plan.revisions


def _hashes(changes: list[Hashed]) -> Iterator[str]:
    return (name for change in changes for name in (change.before, change.after) if name)


def _unname_in_reports(root: Path, paths: set[str]) -> None:
    """A report's tables have a file's path, or a skill's name in a cell of its own."""
    if not paths:
        return
    cells = [rf"(?<=\| ){re.escape(name)}(?= \|)" for kind, name in map(kind_and_name, paths) if kind == "skill"]
    named = re.compile("|".join([*map(re.escape, paths), *cells]))
    for report in root.glob("reports/*.md"):
        text, found = named.subn("(erased)", report.read_text(errors="replace"))
        if found:
            write_atomically(report, text)
