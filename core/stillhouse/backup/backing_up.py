"""`backup`: the home and its state at one moment, while the agent goes on.

It opens no workspace, so that a new release can back a home up before it migrates it.
"""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from stillhouse.backup.staging import staging
from stillhouse.backup.verifying import verify
from stillhouse.errors import BadInput, DamagedState, HomeBusy
from stillhouse.memory.episodes import Episodes
from stillhouse.memory.erasures import ERASING
from stillhouse.memory.log import EpisodeLog
from stillhouse.persona.files import CHARACTER
from stillhouse.store.archives import SUFFIX, Archive, packing, unpack
from stillhouse.store.database import Database
from stillhouse.store.files import atomic_writer, copy_atomically, discard_drafts, expanded, write_atomically
from stillhouse.store.home import REPAIR, Home
from stillhouse.store.outdated import drop_outdated, mark_outdated
from stillhouse.store.records import Record

_LEFT_OUT = (".git", ".DS_Store", ".env", "credentials.json")


class Backup(Record):
    path: str
    made_at: datetime
    bytes: int


class Unsound(DamagedState):
    """The copy would not restore."""


def back_up(home: Home, target: str | Path | None, now: datetime) -> Backup:
    """To a new file, or into a folder, which by default is the home's `backups`."""
    home.check_state()
    return back_up_over(home, backup_path(target or backups_folder(home), now), now)


def back_up_over(
    home: Home, path: Path, now: datetime, *, if_unsound: Path | None = None, without: Collection[Path] = ()
) -> Backup:
    path.parent.mkdir(parents=True, exist_ok=True)
    with _checked_copy(home, path.parent, if_unsound, without) as made:
        discard_drafts(path)
        copy_atomically(made, path)
        if path.parent.resolve() == home.backups.resolve():
            _supersede(home, home.backups / path.name)
    backup = Backup(path=str(path), made_at=now, bytes=path.stat().st_size)
    _note(home, backup)
    return backup


def stream_backup(home: Home, file: IO[bytes], now: datetime) -> None:
    home.check_state()
    with _checked_copy(home, None) as made, made.open("rb") as content:
        shutil.copyfileobj(content, file)
        _note(home, Backup(path="", made_at=now, bytes=content.tell()))


def backup_path(target: str | Path, now: datetime) -> Path:
    path = expanded(target).absolute()
    if path.is_dir() or str(target).endswith("/"):
        path /= backup_name(now)
    if path.exists():
        raise BadInput(f"{path} exists, and a backup overwrites nothing. Name a new file.")
    return path


def backup_name(now: datetime) -> str:
    return f"stillhouse-{now:%Y-%m-%d-%H%M%S}{SUFFIX}"


def backups_folder(home: Home) -> Path:
    ignored = home.backups / ".gitignore"
    if not ignored.exists():
        write_atomically(ignored, "*\n")  # Owners keep their Markdown in git, and these hold raw text.
    return home.backups


def _supersede(home: Home, fresh: Path) -> None:
    """The copies that hold something erased go, unless the erasure is unfinished and this one holds it too."""
    with Database(home.database_file) as database:
        if database.fact(ERASING):
            mark_outdated(home, [fresh])
        else:
            drop_outdated(home, fresh)


def _note(home: Home, backup: Backup) -> None:
    # The backup is made, and may be the rescue from a disk that is full.
    with suppress(DamagedState, HomeBusy), Database(home.database_file) as database, database.transaction():
        database.set_fact("last_backup", backup.model_dump_json())
        if database.is_current:  # An older format counts in another way.
            database.count({"backups": 1})


@contextmanager
def _checked_copy(
    home: Home, target: Path | None, if_unsound: Path | None = None, without: Collection[Path] = ()
) -> Iterator[Path]:
    home.require_database()
    with staging(home, target) as scratch:
        made = scratch / "backup"
        with atomic_writer(made) as file, packing(file) as archive:
            _pack(home, archive, scratch, without)
        problem = _problem_in(made, scratch / "unpacked")
        if problem:
            if if_unsound:
                copy_atomically(made, if_unsound)
            raise Unsound(f"The backup would not restore, so none was made. {problem} {REPAIR}")
        shutil.rmtree(scratch / "unpacked")
        yield made


def _problem_in(backup: Path, folder: Path) -> str | None:
    folder.mkdir(mode=0o700)
    with backup.open("rb") as file:
        unpack(file, folder, "The new backup")
    copy = Home(folder / "home", folder / "state")
    try:
        with Database(copy.database_file) as database:
            database.migrate()
            problems = verify(database, Episodes(database, EpisodeLog(copy.episodes))).problems
    except DamagedState as error:
        problems = [str(error).removesuffix(f" {REPAIR}")]
    return problems[0].replace(f"{copy.state}/", "") if problems else None


def _pack(home: Home, archive: Archive, scratch: Path, without: Collection[Path]) -> None:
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
    _add_home(archive, home, others, follow_links=False, without=without)


def _add_home(
    archive: Archive, home: Home, paths: list[Path], *, follow_links: bool, without: Collection[Path] = ()
) -> None:
    """Links to folders are followed only in the character, where they are the way to share one."""
    for path in paths:
        is_old_copy = path.name.endswith(SUFFIX) or (path.name.startswith(".") and path.name.endswith(".tmp"))
        if path.name in _LEFT_OUT or is_old_copy or path.name.encode(errors="replace").decode() != path.name:
            continue
        if path.is_file() and path.resolve() not in without:
            with suppress(FileNotFoundError):  # The owner has just removed it.
                archive.add(f"home/{path.relative_to(home.root).as_posix()}", path)
        elif path.is_dir() and (follow_links or not path.is_symlink()):
            apart = (home.state, home.backups, *path.parents)
            is_a_state = all((path / name).exists() for name in ("tokens.json", "stillhouse.db"))
            if path.resolve() not in {folder.resolve() for folder in apart} and not is_a_state:
                _add_home(archive, home, sorted(path.iterdir()), follow_links=follow_links, without=without)
