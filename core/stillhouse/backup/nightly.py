"""The nightly backup, its rotation, and how old the last one is."""

from datetime import UTC, datetime

from stillhouse.backup.backing_up import Backup, Unsound, back_up_over, backups_folder
from stillhouse.heartbeat import notice
from stillhouse.store.archives import SUFFIX
from stillhouse.store.database import Database
from stillhouse.store.home import Home
from stillhouse.store.records import stamp
from stillhouse.workspace import Workspace

UNVERIFIED = f"unverified{SUFFIX}"


def back_up_nightly(workspace: Workspace, night: datetime) -> None:
    """`night` is the last time that the schedule's hour came. A first start waits for the next."""
    database = workspace.database
    keep = workspace.settings.backup.keep
    seen = workspace.database.fact("backup_night")
    if keep and seen and stamp(night) > seen:
        _back_up(workspace, f"nightly-{night:%Y-%m-%d}{SUFFIX}", keep)
    if stamp(night) != seen:
        database.set_fact("backup_night", stamp(night))


def last_backup(home: Home, database: Database) -> Backup | None:
    """The newest in the home's folder, or the last that was sent elsewhere."""
    folder = home.backups
    found = [
        Backup(path=str(path), made_at=datetime.fromtimestamp(path.stat().st_mtime, UTC), bytes=path.stat().st_size)
        for path in folder.glob(f"*{SUFFIX}")
        if path.name != UNVERIFIED
    ]
    noted = database.fact_as(Backup, "last_backup")
    if noted and not noted.path.startswith(f"{folder}/"):
        found.append(noted)
    return max(found, key=lambda backup: backup.made_at, default=None)


def _back_up(workspace: Workspace, name: str, keep: int) -> None:
    home = workspace.home
    now = workspace.clock()
    folder = backups_folder(home)
    try:
        back_up_over(home, folder / name, now, if_unsound=folder / UNVERIFIED)
    except Unsound as error:  # A week of damaged backups would push the sound ones out.
        with workspace.database.transaction():
            notice(workspace.database, "unverified_backup", f"{error} Until then, the older backups are kept.", now)
        return
    older = sorted(path for path in home.backups.glob(f"nightly-*{SUFFIX}") if path.name != name)
    for path in (*older[: max(len(older) + 1 - keep, 0)], *home.backups.glob(".nightly-*.tmp")):
        path.unlink()
    (home.backups / UNVERIFIED).unlink(missing_ok=True)
