"""`restore`: unpacks a backup aside, checks it, and only then moves it into place."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

from stillhouse.backup.adopting import adopt_character
from stillhouse.backup.verifying import verify_state
from stillhouse.errors import BadInput, Conflict, unheard
from stillhouse.opening import open_workspace
from stillhouse.outbox import has_acted_outward, set_pause
from stillhouse.store.archives import unpack
from stillhouse.store.files import copy_atomically, sync_folder, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.lock import writer_lock
from stillhouse.store.records import Record
from stillhouse.store.settings import load_settings

PAUSED = "It was restored from a backup, and may have published since. Look through the outbox, and then resume."
_MEMORY = ("episodes", "noise", "undo.json", "stillhouse.db")
_BESIDE_A_HOME = ("state", "backups", ".git", ".DS_Store", "lost+found")


class Restored(Record):
    home: str
    episodes: int
    patterns: int
    kept_markdown: bool
    """The home's own files were still there, and may be newer, so they stay."""

    missing_files: list[str]
    """The backup has these and the home no longer does. They are taken for deleted."""

    paused: bool
    problems: list[str]
    """What `verify` finds. It was so before the backup was made."""


def restore(home: Home, file: IO[bytes], label: str, now: datetime) -> Restored:
    under_way = home.state / ".restoring"
    _refuse_a_state(home)  # Before the lock, which a running agent holds.
    for folder in (home.root, home.state):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with writer_lock(home.state, "restore"):
        _refuse_a_state(home)
        scratch = home.state / ".restore"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            unpack(file, scratch, label)
            staged = Home(scratch / "home", scratch / "state")
            if not (staged.manifest_file.is_file() and staged.database_file.is_file()):
                raise BadInput(f"{label} holds no home. Name a file that `stillhouse backup` has made.")
            is_same = home.manifest_file.exists() and home.manifest().state_id == staged.manifest().state_id
            others = _files_in(home)
            if others and not (is_same or under_way.exists()):
                raise Conflict(
                    f"{home.root} holds {others[0]}, and a restore overwrites nothing. Name an empty folder."
                )
            # `rm -r home/*` leaves the hidden ones.
            keeps_markdown = is_same and any(not name.startswith(".") for name in others)
            # Before its files are listed, since an upgrade may remove some.
            restored = _checked(staged, now, home.root if keeps_markdown else None)
            packed = [path.relative_to(staged.root) for path in sorted(filter(Path.is_file, staged.root.rglob("*")))]
            lacking = [path for path in packed if not (is_same and (home.root / path).exists())]
            write_atomically(under_way, "")  # Until the state has its id, a restore may begin again.
            if not keeps_markdown:
                _copy_markdown(staged, home, lacking)
            _move_state(staged, home)
            under_way.unlink()
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    missing = [path.as_posix() for path in lacking if keeps_markdown]
    return restored.model_copy(
        update={"home": str(home.root), "kept_markdown": keeps_markdown, "missing_files": missing}
    )


def _refuse_a_state(home: Home) -> None:
    names = ("id",) if (home.state / ".restoring").exists() else ("id", *_MEMORY)
    if any((home.state / name).exists() for name in names):
        raise Conflict(
            f"{home.state} holds a memory, and a restore overwrites nothing. "
            "If it is damaged, `stillhouse repair --from FILE` keeps all that has happened since the backup. "
            "To go back in time, move that folder away, or restore to a new folder with --home."
        )


def _files_in(home: Home) -> list[str]:
    return sorted(path.name for path in home.root.iterdir() if path.name not in _BESIDE_A_HOME and path != home.state)


@contextmanager
def _without_settings(staged: Home) -> Iterator[None]:
    """If they have a mistake, which the owner can mend afterwards."""
    with ExitStack() as stack:
        try:
            load_settings(staged.settings_file, {})
        except BadInput:
            stack.callback(staged.settings_file.rename(staged.state / "settings").rename, staged.settings_file)
        yield


def _checked(staged: Home, now: datetime, kept: Path | None) -> Restored:
    """`kept` is the folder whose Markdown stays in place of the backup's."""
    with _without_settings(staged), closing(open_workspace(staged, {}, unheard, lambda: now)) as workspace:
        memory = workspace.memory
        if kept:
            adopt_character(workspace, kept)
        acted_outward = has_acted_outward(memory)
        if acted_outward:
            set_pause(memory, PAUSED, now)
        workspace.database.count({"restores": 1})
        return Restored(
            home="",
            episodes=memory.episodes.count("experience"),
            patterns=memory.patterns.count_by_state().get("live", 0),
            kept_markdown=False,
            missing_files=[],
            paused=acted_outward,
            problems=[line.replace(f"{staged.state}/", "") for line in verify_state(workspace).problems],
        )


def _copy_markdown(staged: Home, home: Home, paths: list[Path]) -> None:
    """Copied, since it may be on another disk. The manifest goes last: it says that the rest is there."""
    for path in sorted(paths, key=lambda path: staged.root / path == staged.manifest_file):
        copy_atomically(staged.root / path, home.root / path)


def _move_state(staged: Home, home: Home) -> None:
    for stale in home.state.glob("stillhouse.db-*"):  # SQLite would replay another database's journal into this one.
        stale.unlink()
    for name in (*_MEMORY, "id"):
        target = home.state / name
        if target.is_dir():
            shutil.rmtree(target)
        if (staged.state / name).exists():
            (staged.state / name).replace(target)
        sync_folder(home.state)
