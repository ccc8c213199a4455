"""`import` of another agent's home: its views and domain at once, and its character once the owner confirms."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from stillhouse import review
from stillhouse.errors import BadInput, Conflict, StillhouseError
from stillhouse.importing import DOMAIN_FILE, CarriedFiles, ImportReport, OtherHomeReader, is_agents_home
from stillhouse.persona.diffs import unified_diff
from stillhouse.persona.files import Change, Files, kind_and_name
from stillhouse.persona.history import revision_id
from stillhouse.review import FileKind
from stillhouse.store.home import Home
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import OutwardSettings, change_setting
from stillhouse.text.inputs import as_file
from stillhouse.workspace import Workspace

Confirm = Callable[[str], bool]
"""Is shown the diff of the character, and says whether the owner accepts it."""


class MovedIn(Record):
    carried: list[str]
    not_carried: list[str]
    diff: str
    """Of the character. Empty if it would stay as it is."""

    confirmation: str
    """Send it back to accept exactly that diff."""

    revision: str | None = None


def unconfirmed(diff: str) -> bool:
    return False


def carry_over(
    paths: Iterable[Path], report: ImportReport, confirm: Confirm, send: Callable[[CarriedFiles, str | None], MovedIn]
) -> None:
    """On the side that has the files, which may not be the side that has the home."""
    reader = OtherHomeReader()
    for path in paths:
        if not (path.name == DOMAIN_FILE or is_agents_home(path)):
            continue
        carried_files = reader.home(path) if path.is_dir() else reader.domain(path)
        moved = send(carried_files, None)
        report.carried += moved.carried
        report.not_carried += moved.not_carried
        if moved.diff and confirm(moved.diff):
            try:
                moved = send(carried_files, moved.confirmation)
            except StillhouseError as error:
                report.not_carried.append(f"The character: {error}")
            report.carried += moved.carried if moved.revision else []
            report.revision = moved.revision
        elif moved.diff:
            report.not_carried.append("The character: it waits for your confirmation. Import again with --yes.")
    report.not_carried += reader.left


def move_in(workspace: Workspace, carried_files: CarriedFiles, confirmation: str | None) -> MovedIn:
    with workspace.writing("import"):
        changes = _character(workspace, carried_files, workspace.gate.record_edits(workspace.clock()))
        moved = MovedIn(carried=[], not_carried=[], diff=unified_diff(changes), confirmation=digest(changes))
        if confirmation is None:
            return _guidance(workspace, carried_files, moved)
        if confirmation != moved.confirmation or not changes:
            raise Conflict("The character has changed since you were shown the diff. Import again.")
        event = workspace.gate.rewrite(changes, workspace.clock(), note="Imported from another agent's home.")
        written = [change.path for change in changes if change.after]
        return moved.model_copy(update={"carried": written, "revision": revision_id(event.revision)})


def _character(workspace: Workspace, carried_files: CarriedFiles, files: Files) -> list[Change]:
    """What the home was made with gives way, part for part. What the owner has added or changed since stays."""
    parts: dict[FileKind, dict[str, str]] = {
        "identity": {"identity": carried_files.identity} if carried_files.identity else {},
        "constitution": carried_files.constitution,
        "rule": carried_files.rules,
        "skill": carried_files.skills,
    }
    replaced = (path for path in review.as_supplied(workspace, files) if parts.get(kind_and_name(path)[0]))
    wanted: dict[str, str | None] = dict.fromkeys(replaced)
    for kind, texts in parts.items():
        wanted |= {review.editable(workspace.home, kind, name).path: as_file(text) for name, text in texts.items()}
    return review.changes_to(files, wanted)


def _guidance(workspace: Workspace, carried_files: CarriedFiles, moved: MovedIn) -> MovedIn:
    """These have no history, so one that the owner has written is never replaced."""
    texts: list[tuple[FileKind, str, str]] = [("view", name, text) for name, text in carried_files.views.items()]
    texts += [("prompt", "domain", carried_files.domain)] if carried_files.domain else []
    carried = list(_communities(workspace.home, workspace.settings.outward, carried_files.communities))
    left = []
    for kind, name, text in texts:
        try:
            file = review.editable(workspace.home, kind, name)
            if file.text == text:
                continue
            if file.text is not None and not (file.copy and file.copy.edited is None):
                raise Conflict(f"this home has its own {file.path}. Delete that to take the other.")
            review.save(workspace, kind, name, text, file.version)
            carried.append(file.path)
        except BadInput as error:
            left.append(f"The {kind} {name}: {error}")
    return moved.model_copy(update={"carried": carried, "not_carried": left})


def _communities(home: Home, settings: OutwardSettings, communities: list[str]) -> Iterator[str]:
    if communities and not settings.communities:
        change_setting(home.settings_file, "outward.communities", communities)
        yield "stillhouse.toml (outward.communities)"
