"""A server's watch on the home's `notes/`, and on the folders that the settings name."""

from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.importing.files import on_disk
from stillhouse.importing.finding import Finder, files_under
from stillhouse.importing.importer import Terms
from stillhouse.importing.plain import Speaker
from stillhouse.importing.report import ImportReport
from stillhouse.importing.storing import import_inputs, let_go
from stillhouse.importing.syncing import key_of, missing_from
from stillhouse.memory.imports import Origin
from stillhouse.store.files import expanded
from stillhouse.workspace import Workspace

NOTES = "notes"

Look = dict[Path, tuple[int, int]]


@dataclass
class Follower:
    _looks: dict[Path, Look | None] = field(default_factory=dict)

    def follow(self, workspace: Workspace) -> list[str]:
        """Take in what has changed since the last call. Return what the owner should be told."""
        root = workspace.home.root
        named = [root / expanded(folder) for folder in workspace.settings.memory.folders]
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
        # A copy in another subfolder is read with its original, so that it is not taken for a move.
        names = {path.name for path, _ in look.items() ^ before.items()}
        if names:
            with Finder(report) as finder:
                files = [on_disk(path, folder.resolve()) for path in look if path.suffix.lower() != ".zip"]
                found = finder.among(files, Origin.of(key_of(folder), folder.name))
                changed = [item for item in found if item.file.place.name in names]
                import_inputs(workspace, changed, Terms(Speaker(is_owner=True), sync=True), report)
            let_go(workspace, key_of(folder), map(key_of, look))
        self._looks[folder] = look
        first_in_each = {problem.file: problem for problem in reversed(report.problems)}
        return [f"{problem.file}:{problem.line}: {problem.reason}" for problem in first_in_each.values()]
