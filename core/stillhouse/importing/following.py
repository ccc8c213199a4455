"""A server's watch on the home's `notes/`, and on the folders that the settings name."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.importing.finding import Finder
from stillhouse.importing.plain import Speaker
from stillhouse.importing.report import ImportReport
from stillhouse.importing.storing import import_inputs, let_go, moved_away
from stillhouse.importing.syncing import InHome, are_erased, content_id, key_of
from stillhouse.importing.terms import Terms
from stillhouse.importing.walking import Folder
from stillhouse.memory.filing import file_holds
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
                is_missed = folder in named or workspace.memory.followed.files_under(InHome(root)(key_of(folder)))
                if is_missed and self._looks.get(folder, {}) is not None:
                    troubles.append(f"A followed folder cannot be read, so what it held is still recalled. {error}")
                self._looks[folder] = None
        return troubles

    def _follow(self, workspace: Workspace, folder: Path) -> list[str]:
        # The agent's own insights may lie among the notes, and must not come back as the owner's word.
        vault = workspace.vault.resolve()
        root = folder.resolve()
        found = Folder.at(root)
        look = dict(_looks_at(path for path in found.files if not path.is_relative_to(vault)))
        look |= dict.fromkeys(found.unreadable, (0, 0))
        before = self._looks.get(folder) or {}
        if look == before:
            return []
        changed = {path for path, _ in look.items() - before.items() if path not in found.unreadable}
        erased = {path for path in changed if _is_erased(workspace, path)}
        edited = [path for path in erased if not are_erased(workspace.memory, [content_id(path)])]
        # Only the files beside and above one can tell that it is part of an export.
        above = {parent for path in changed for parent in path.parents}
        paths = [
            path for path in found.files if path in look and path.parent in above and path.suffix.lower() != ".zip"
        ]
        report = ImportReport()
        with Finder(report) as finder:
            inputs = finder.in_folder(root, found, paths, Origin.of(key_of(folder), folder.name))
            inputs = [item for item in inputs if item.file.place in changed and item.file.place not in erased]
            if not before or before.keys() - look.keys():
                let_go(workspace, key_of(folder), map(key_of, look))
            import_inputs(workspace, inputs, Terms(Speaker(is_owner=True), sync=True), report)
        for moved in moved_away(report):
            let_go(workspace, moved, [])
        self._looks[folder] = look
        first_in_each = {problem.file: problem for problem in reversed(report.problems)}
        troubles = [f"{problem.file}:{problem.line}: {problem.reason}" for problem in first_in_each.values()]
        return [*troubles, EDITED] if edited else troubles


def files_holding(workspace: Workspace, episodes: Collection[str]) -> Iterator[tuple[Path, str | None]]:
    """In the followed folders. Each comes with the id that keeps it out under another name, if it holds no more."""
    for folder in (workspace.home.root / NOTES, *_named_folders(workspace)):
        with suppress(BadInput, OSError):
            for path in Folder.at(folder.resolve()).files:
                held = workspace.memory.followed.episodes_in(_key(workspace, path))
                if not held.isdisjoint(episodes):
                    yield path, content_id(path) if held.issubset(episodes) else None


def _looks_at(paths: Iterable[Path]) -> Iterator[tuple[Path, tuple[int, int]]]:
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            yield path, (status.st_ctime_ns, status.st_size)


def _key(workspace: Workspace, path: Path) -> str:
    return InHome(workspace.home.root)(key_of(path))


def _named_folders(workspace: Workspace) -> list[Path]:
    return [workspace.home.root / expanded(folder) for folder in workspace.settings.memory.folders]


def _is_erased(workspace: Workspace, path: Path) -> bool:
    """An erased file that has a new name is noted under it, so that its next edit stays out too."""
    memory = workspace.memory
    key = _key(workspace, path)
    held = memory.followed.episodes_in(key)
    if held:
        return are_erased(memory, held)
    try:
        content = [content_id(path)] if memory.episodes.count("erasure") else []
    except OSError:  # Reading it names the cause.
        return False
    if not are_erased(memory, content):
        return False
    with workspace.writing("import"):
        for decided in file_holds(memory, key, content):
            memory.decide(decided, workspace.clock())
    return True
