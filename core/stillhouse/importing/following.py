"""A server's watch on the home's `notes/`, and on the folders that the settings name."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.importing.files import on_disk
from stillhouse.importing.finding import Finder, files_under
from stillhouse.importing.importer import Terms
from stillhouse.importing.plain import Speaker
from stillhouse.importing.report import ImportReport
from stillhouse.importing.storing import import_inputs, let_go
from stillhouse.importing.syncing import Contents, are_erased, content_id, held_by, key_of, missing_from, take_in
from stillhouse.memory.imports import Origin
from stillhouse.store.files import expanded
from stillhouse.workspace import Workspace

NOTES = "notes"
EDITED = (  # It names no file, since the name was erased too.
    "A followed file that you erased from memory has been edited, and is still left out. "
    "`stillhouse import FILE --as-owner` takes it in again."
)

Look = dict[Path, tuple[int, int]]


@dataclass
class Follower:
    _looks: dict[Path, Look | None] = field(default_factory=dict)

    def follow(self, workspace: Workspace) -> list[str]:
        """Take in what has changed since the last call. Return what the owner should be told."""
        root = workspace.home.root
        named = _named_folders(workspace)
        troubles = []
        for folder in (root / NOTES, *named):
            try:
                troubles += self._follow(workspace, folder)
            except (BadInput, OSError) as error:
                is_missed = folder in named or missing_from(workspace.memory, root, key_of(folder), [])
                if is_missed and self._looks.get(folder, {}) is not None:
                    troubles.append(f"A followed folder cannot be read, so what it held is still recalled. {error}")
                self._looks[folder] = None
        return troubles

    def _follow(self, workspace: Workspace, folder: Path) -> list[str]:
        # The agent's own insights may lie among the notes, and must not come back as the owner's word.
        vault = workspace.vault.resolve()
        paths = files_under(folder.resolve())
        look = {path: (stat.st_ctime_ns, stat.st_size) for path in paths for stat in [path.stat()]}
        look = {path: mark for path, mark in look.items() if not path.is_relative_to(vault)}
        before = self._looks.get(folder) or {}
        report = ImportReport()
        edited = []
        # A copy in another subfolder is read with its original, so that it is not taken for a move.
        names = {path.name for path, _ in look.items() ^ before.items()}
        if names:
            with Finder(report) as finder:
                files = [on_disk(path, folder.resolve()) for path in look if path.suffix.lower() != ".zip"]
                found = finder.among(files, Origin.of(key_of(folder), folder.name))
                changed = [item for item in found if item.file.place.name in names]
                erased = {path for path in look if path.name in names and _is_erased(workspace, path)}
                changed = [item for item in changed if item.file.place not in erased]
                edited = [path for path in erased if not are_erased(workspace.memory, [content_id(path)])]
                import_inputs(workspace, changed, Terms(Speaker(is_owner=True), sync=True), report)
            let_go(workspace, key_of(folder), map(key_of, look))
        self._looks[folder] = look
        first_in_each = {problem.file: problem for problem in reversed(report.problems)}
        troubles = [f"{problem.file}:{problem.line}: {problem.reason}" for problem in first_in_each.values()]
        return [*troubles, EDITED] if edited else troubles


def files_holding(workspace: Workspace, episodes: Collection[str]) -> Iterator[tuple[Path, str | None]]:
    """In the followed folders. Each comes with the id that keeps it out under another name, if it holds no more."""
    root = workspace.home.root
    for folder in (root / NOTES, *_named_folders(workspace)):
        with suppress(BadInput, OSError):
            for path in files_under(folder.resolve()):
                held = held_by(workspace.memory, root, path)
                if not held.isdisjoint(episodes):
                    yield path, content_id(path) if held.issubset(episodes) else None


def _named_folders(workspace: Workspace) -> list[Path]:
    return [workspace.home.root / expanded(folder) for folder in workspace.settings.memory.folders]


def _is_erased(workspace: Workspace, path: Path) -> bool:
    """An erased file that has a new name is noted under it, so that its next edit stays out too."""
    memory = workspace.memory
    root = workspace.home.root
    held = held_by(memory, root, path)
    if held:
        return are_erased(memory, held)
    content = [content_id(path)]
    if not are_erased(memory, content):
        return False
    with workspace.writing("import"):
        take_in(memory, root, [Contents(key_of(path), content)], workspace.clock(), sync=False)
    return True
