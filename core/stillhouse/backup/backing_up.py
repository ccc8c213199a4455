"""`backup`: the home and its state at one moment, while the agent goes on.

It opens no workspace, so that a new release can back a home up before it migrates it.
"""

import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from stillhouse.errors import BadInput, DamagedState, HomeBusy
from stillhouse.persona.files import CHARACTER
from stillhouse.store.archives import SUFFIX, Archive, packing
from stillhouse.store.database import Database
from stillhouse.store.files import atomic_writer, discard_drafts, expanded, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.lock import alone_with_copies
from stillhouse.store.records import Record

_LEFT_OUT = (".git", ".DS_Store", ".env", "credentials.json")


class Backup(Record):
    path: str
    made_at: datetime
    bytes: int


def back_up(home: Home, target: str | Path | None, now: datetime) -> Backup:
    """To a new file, or into a folder, which by default is the home's `backups`."""
    home.check_state()
    path = backup_path(target or backups_folder(home), now)
    with alone_with_copies(home) as scratch:
        backup = _write(home, path, scratch, now)
    note_backup(home, backup)
    return backup


def replace_backup(home: Home, name: str, now: datetime) -> Backup:
    with alone_with_copies(home) as scratch:
        return _write(home, backups_folder(home) / name, scratch, now)


def stream_backup(home: Home, file: IO[bytes], now: datetime) -> None:
    home.check_state()
    with alone_with_copies(home) as scratch:
        _write(home, scratch / "backup", scratch, now)  # A slow reader must not keep the writers waiting.
        with (scratch / "backup").open("rb") as made:
            shutil.copyfileobj(made, file)
            note_backup(home, Backup(path="", made_at=now, bytes=made.tell()))


def backup_path(target: str | Path, now: datetime) -> Path:
    path = expanded(target).absolute()
    if path.is_dir() or str(target).endswith("/"):
        path /= f"stillhouse-{now:%Y-%m-%d-%H%M%S}{SUFFIX}"
    if path.exists():
        raise BadInput(f"{path} exists, and a backup overwrites nothing. Name a new file.")
    return path


def backups_folder(home: Home) -> Path:
    ignored = home.backups / ".gitignore"
    if not ignored.exists():
        write_atomically(ignored, "*\n")  # Owners keep their Markdown in git, and these hold raw text.
    return home.backups


def note_backup(home: Home, backup: Backup) -> None:
    # The backup is made, and may be the rescue from a disk that is full.
    with suppress(DamagedState, HomeBusy), Database(home.database_file) as database, database.transaction():
        database.set_fact("last_backup", backup.model_dump_json())
        if database.is_current:  # An older format counts in another way.
            database.count({"backups": 1})


def _write(home: Home, path: Path, scratch: Path, now: datetime) -> Backup:
    discard_drafts(path)
    with atomic_writer(path) as file, packing(file) as archive:
        _pack(home, archive, scratch)
    return Backup(path=str(path), made_at=now, bytes=path.stat().st_size)


def _pack(home: Home, archive: Archive, scratch: Path) -> None:
    with (
        Database(home.database_file) as pausing,
        Database(home.database_file) as reading,
        reading.transaction(read_only=True),
    ):
        # The log and the character change only under the database's write lock, so this is one moment of all three.
        with pausing.transaction(keep=False):
            reading.pin()
            _add_home(archive, home, [home.root / name for name in CHARACTER], follow_links=True)
            logs = {path: path.stat().st_size for path in sorted(home.state.glob("episodes/[!.]*"))}
            undo = home.state / "undo.json"
            if undo.exists():
                archive.add("state/undo.json", undo)
        reading.copy_to(scratch / "stillhouse.db")
    archive.add("state/stillhouse.db", scratch / "stillhouse.db")
    (scratch / "stillhouse.db").unlink()
    # Only these of the state: its tokens, sessions and Moltbook key stay behind.
    for path in (*logs, *sorted(home.state.glob("noise/[!.]*")), home.state / "id"):
        archive.add(f"state/{path.relative_to(home.state).as_posix()}", path, logs.get(path))
    others = sorted(path for path in home.root.iterdir() if path.name not in CHARACTER)
    _add_home(archive, home, others, follow_links=False)


def _add_home(archive: Archive, home: Home, paths: list[Path], *, follow_links: bool) -> None:
    """Links to folders are followed only in the character, where they are the way to share one."""
    for path in paths:
        is_old_copy = path.name.endswith(SUFFIX) or (path.name.startswith(".") and path.name.endswith(".tmp"))
        if path.name in _LEFT_OUT or is_old_copy or path.name.encode(errors="replace").decode() != path.name:
            continue
        if path.is_file():
            with suppress(FileNotFoundError):  # The owner has just removed it.
                archive.add(f"home/{path.relative_to(home.root).as_posix()}", path)
        elif path.is_dir() and (follow_links or not path.is_symlink()):
            apart = (home.state, home.backups, *path.parents)
            is_a_state = all((path / name).exists() for name in ("tokens.json", "stillhouse.db"))
            if path.resolve() not in {folder.resolve() for folder in apart} and not is_a_state:
                _add_home(archive, home, sorted(path.iterdir()), follow_links=follow_links)
