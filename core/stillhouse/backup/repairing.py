"""`repair`: the one way back from a missing or damaged database, and from a damaged log.

The new database is made aside and moved into place last, so a repair that is interrupted can be run again.
"""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stillhouse.backup.adopting import adopt_character
from stillhouse.backup.backing_up import backups_folder
from stillhouse.backup.verifying import database_problems, verify_state
from stillhouse.errors import BadInput, Cancelled, DamagedState, unheard
from stillhouse.memory.episodes import Episodes
from stillhouse.memory.erasures import gap_of
from stillhouse.memory.imports import Imports
from stillhouse.memory.log import WHOLE_FROM, EpisodeLog, Head
from stillhouse.memory.memory import FROM_THE_PAST
from stillhouse.memory.mending import Mending
from stillhouse.opening import open_workspace
from stillhouse.outbox import has_acted_outward, set_pause
from stillhouse.runs.runs import Runs
from stillhouse.store.archives import SUFFIX, unpack
from stillhouse.store.database import Database
from stillhouse.store.files import copy_atomically, sync_folder
from stillhouse.store.home import DAMAGED, REPAIR, Home, NewerFormat
from stillhouse.store.lock import alone_with_copies, writer_lock
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

PAUSED = "Its database was repaired, and it may have published since. Look through the outbox, and then resume."


class Repair(Record):
    database_problem: str | None
    """Why the database was replaced, if it was."""
    backup: str | None
    """The one that the new database comes from. Without one, it comes from the log alone."""
    passed_over: list[str]
    """Why each newer backup could not be used."""
    records_from_log: int
    """Episodes and decisions that the log had and the database lacked."""
    records_from_backups: list[int]
    records_lost: list[int]
    """The log now says that they are, so that `verify` passes."""
    kept_aside: str | None
    episodes: int
    patterns: int
    undistilled: int
    paused: bool
    standing: int
    standing_was_lost: bool
    """The log may lack some of the agent's conduct, so it starts from the floor."""
    problems: list[str]
    """What `verify` still finds."""


@dataclass
class _Backups:
    """Newest first. Each is unpacked in its turn, over the one before."""

    home: Home
    paths: Sequence[Path]
    folder: Path
    passed_over: dict[Path, str]

    def __iter__(self) -> Iterator[tuple[Path, Home]]:
        for path in self.paths:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(mode=0o700)
            copy = Home(self.folder / "home", self.folder / "state")
            try:
                with path.open("rb") as file:
                    unpack(file, self.folder, str(path))
                if not copy.manifest_file.exists() or copy.manifest().state_id != self.home.manifest().state_id:
                    raise BadInput(f"{path} is not a backup of this home.")
            except BadInput as error:
                self.passed_over[path] = str(error)
            else:
                yield path, copy


def repair(home: Home, named: Path | None, now: datetime, confirm: Callable[[str], bool] = lambda _: True) -> Repair:
    """`named` is a backup from elsewhere, which is tried first. `confirm` is told what no backup here can give."""
    home.check_state()
    if named and not named.is_file():
        raise BadInput(f"{named} is not a file. Name one that `stillhouse backup` has made.")
    with writer_lock(home.state, "repair"), alone_with_copies(home) as scratch:
        staged = Home(home.root, scratch)
        aside = backups_folder(home) / f"{DAMAGED}{now:%Y-%m-%d-%H%M%S}"
        kept = sorted(home.backups.glob(f"*{SUFFIX}"), key=lambda path: (path.stat().st_mtime, path), reverse=True)
        backups = _Backups(home, [*filter(None, [named]), *kept], scratch / "backup", {})
        log = EpisodeLog(home.episodes)
        mending = Mending(log)
        problem = _stage(home, staged, mending)
        backup = _stage_a_backup(backups, staged, mending) if problem else None
        if named and named in backups.passed_over:
            raise BadInput(f"Nothing was changed. {backups.passed_over[named]}")
        if mending.missing:
            for _, copy in backups:
                mending.take_from(EpisodeLog(copy.episodes))
                if not mending.missing:
                    break
        lacking = _lacking(has_database=not problem or bool(backup), lost=mending.lost)
        if lacking and not confirm(lacking):
            raise Cancelled("Nothing was changed. If you keep a backup elsewhere, name it with --from.")
        if problem:
            for path in home.state.glob("stillhouse.db*"):
                copy_atomically(path, aside / path.name)
        rewritten = mending.write(aside)
        # Such a log may not hold all that the database did. What it leaves open is settled on the safe side.
        lacks_records = bool(problem) and (bool(mending.lost) or 0 < mending.format < WHOLE_FROM)
        with Database(staged.database_file) as database:
            database.migrate()
            episodes = Episodes(database, log)
            known = episodes.head().seq
            with database.transaction():
                episodes.relocate(rewritten)
                if problem:
                    Runs(database).abandon_all()  # They would write again what the log has brought back.
                    if lacks_records:  # The owner may have taken `--public` back since the backup.
                        Imports(database).make_private()
                    database.set_fact(FROM_THE_PAST, "yes")
        with closing(_open(home, staged, now)) as workspace:
            from_log = workspace.memory.episodes.head().seq - known
            paused = _settle(workspace, mending.lost, was_replaced=bool(problem), lacks_records=lacks_records)
            report = Repair(
                database_problem=problem,
                backup=backup and str(backup),
                passed_over=list(backups.passed_over.values()),
                records_from_log=from_log,
                records_from_backups=mending.recovered,
                records_lost=mending.lost,
                kept_aside=str(aside) if aside.exists() else None,
                episodes=workspace.memory.episodes.count("experience"),
                patterns=workspace.memory.patterns.count_by_state().get("live", 0),
                undistilled=workspace.memory.episodes.count_unread(),
                paused=paused,
                standing=workspace.standing.score,
                standing_was_lost=lacks_records,
                problems=verify_state(workspace).problems,
            )
        _move_in(staged, home)
    return report


def _lacking(*, has_database: bool, lost: Sequence[int]) -> str:
    said = []
    if not has_database:
        said.append("No backup here has a good database, so every episode will have to be distilled again.")
    if lost:
        said.append(f"{len(lost):,} record(s) of the log are in no backup here, and will be given up.")
    return " ".join(said)


def _stage(source: Home, staged: Home, mending: Mending) -> str | None:
    """Copy its database to the stage. If that cannot be used, clear the stage and say why."""
    try:
        source.require_database()
        for path in source.state.glob("stillhouse.db*"):  # Opening the original would change the evidence.
            if not path.name.endswith("-shm"):
                copy_atomically(path, staged.state / path.name)
        head = _sound_head(staged)
        if mending.agrees_with(head):
            mending.expect(head)
            return None
        problem = "It does not belong to this episode log."
    except NewerFormat:
        raise
    except DamagedState as error:
        problem = str(error).removesuffix(f" {REPAIR}").replace(str(staged.state), str(source.state))
    for path in staged.state.glob("stillhouse.db*"):
        path.unlink()
    return problem


def _sound_head(staged: Home) -> Head:
    try:
        with Database(staged.database_file) as database:
            if database.version == 0:
                raise DamagedState(f"{staged.database_file} is empty.")
            database.migrate()
            for problem in database_problems(database):
                raise DamagedState(problem)
            return Episodes(database, EpisodeLog(staged.episodes)).head()
    except (sqlite3.Error, ValueError) as error:  # Damage can take any shape.
        raise DamagedState(f"{staged.database_file} is damaged ({type(error).__name__}).") from error


def _stage_a_backup(backups: _Backups, staged: Home, mending: Mending) -> Path | None:
    for path, copy in backups:
        problem = _stage(copy, staged, mending)
        if problem is None:
            return path
        backups.passed_over[path] = f"{path}: {problem.replace(f'{copy.state}/', '')}"
    return None


def _open(home: Home, staged: Home, now: datetime) -> Workspace:
    """With the real log, which it catches up with."""
    staged.episodes.symlink_to(home.episodes)
    shutil.copy(home.state / "id", staged.state)
    return open_workspace(staged, {}, unheard, lambda: now)


def _settle(workspace: Workspace, lost: Sequence[int], *, was_replaced: bool, lacks_records: bool) -> bool:
    """Return whether it had to pause."""
    memory = workspace.memory
    now = workspace.clock()
    with workspace.writing("repair"):
        if lacks_records:
            workspace.standing.forfeit(now)
        if was_replaced:
            workspace.standing.close_window()  # The owner may have closed it since the backup.
        if lost:
            memory.record([gap_of(lost, now)], now)
            adopt_character(workspace, workspace.home.root)
        must_pause = (was_replaced or bool(lost)) and has_acted_outward(memory)
        if must_pause:
            set_pause(memory, PAUSED, now)
        workspace.database.set_fact(FROM_THE_PAST, "")
        workspace.database.count({"home_repairs": 1})
    return must_pause


def _move_in(staged: Home, home: Home) -> None:
    for journal in home.state.glob("stillhouse.db-*"):  # SQLite would replay it into the new one.
        journal.unlink()
    staged.database_file.replace(home.database_file)
    sync_folder(home.state)
