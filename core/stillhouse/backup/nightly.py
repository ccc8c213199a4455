"""The nightly backup, its rotation, and how old the last one is."""

from datetime import UTC, datetime

from stillhouse.backup.backing_up import Backup, note_backup, replace_backup
from stillhouse.backup.verifying import verify_state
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
    problems = verify_state(workspace).problems
    if problems:  # A week of damaged backups would push the sound ones out.
        replace_backup(home, UNVERIFIED, now)
        text = f"{problems[0]} Run `stillhouse verify`. Until it passes, the older backups are kept as they are."
        with workspace.database.transaction():
            notice(workspace.database, "unverified_backup", text, now)
        return
    note_backup(home, replace_backup(home, name, now))
    older = sorted(path for path in home.backups.glob(f"nightly-*{SUFFIX}") if path.name != name)
    for path in (*older[: max(len(older) + 1 - keep, 0)], *home.backups.glob(".nightly-*.tmp")):
        path.unlink()
    (home.backups / UNVERIFIED).unlink(missing_ok=True)
