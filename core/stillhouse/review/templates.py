"""`persona --template`: another character for a home that has lived."""

from collections.abc import Iterator, Mapping

from stillhouse.errors import Conflict
from stillhouse.persona.files import IDENTITY, Change, Files, text_hash
from stillhouse.review.revisions import Revision, revised
from stillhouse.text.inputs import as_file
from stillhouse.workspace import Workspace

FROM_A_TEMPLATE = "Another character, from a template."


def replace_character(workspace: Workspace, texts: Mapping[str, str]) -> Revision:
    """The identity gives way, and what a template supplied. What the owner has written or approved stays."""
    with workspace.writing("persona"):
        files = workspace.gate.record_edits(workspace.clock())
        supplied = dict.fromkeys(as_supplied(workspace, files))
        kept = files.texts.keys() - supplied.keys() - {IDENTITY}
        wanted = supplied | {path: as_file(text) for path, text in texts.items() if path not in kept}
        changes = changes_to(files, wanted)
        if not changes:
            raise Conflict("It has that character already.")
        return revised(workspace, workspace.gate.rewrite(changes, workspace.clock(), note=FROM_A_TEMPLATE))


def as_supplied(workspace: Workspace, files: Files) -> Iterator[str]:
    """The files that are still as a template had them."""
    for event in workspace.gate.history.audit.revisions():
        for change in event.changes if event.action == "created" or event.note == FROM_A_TEMPLATE else ():
            if text_hash(files.texts.get(change.path, "")) == change.after:
                yield change.path


def changes_to(files: Files, wanted: Mapping[str, str | None]) -> list[Change]:
    return [
        Change(path=path, before=files.texts.get(path), after=text)
        for path, text in sorted(wanted.items())
        if not files.hold(path, text)
    ]
