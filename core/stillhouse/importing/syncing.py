"""Makes a file's edits, and its going, take effect in memory."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from stillhouse.memory.decided import Decided
from stillhouse.memory.memory import Memory
from stillhouse.store.lineage import ERASED, parents
from stillhouse.store.records import digest, make_id


class FileChanged(Decided):
    kind = "file"
    holds_in_a_fork = True
    file: str
    added: list[str]
    removed: list[str]

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.followed.change(self.file, self.added, self.removed, at)
        citing = (number for episode in (*self.added, *self.removed) for number in memory.patterns.citing(episode))
        memory.states.refresh(citing, at)


@dataclass(frozen=True)
class Contents:
    key: str
    episodes: Collection[str]
    is_whole: bool = True
    """If a line could not be read, what is missing may still be meant."""


def key_of(path: Path) -> str:
    """It tells a server which file is which, and which are in one folder, and no more."""
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return "/".join(digest(part.encode(errors="surrogateescape").hex())[:10] for part in absolute.parts)


def take_in(memory: Memory, home: Path, files: Iterable[Contents], now: datetime, *, sync: bool) -> int:
    """Return how many episodes have left their files."""
    followed = memory.followed
    in_home = _InHome(home)
    by_key = {in_home(file.key): file for file in files}
    changes = []
    moves = []
    with memory.database.transaction():
        for key, file in by_key.items():
            before = followed.episodes_in(key)
            added = sorted(set(file.episodes) - before)
            removed = sorted(before.difference(file.episodes)) if file.is_whole else []
            if added or removed:
                changes.append(FileChanged(file=key, added=added, removed=removed))
            if sync and not followed.knows(key):  # Its folder may have moved, and the old path is never seen again.
                holders = followed.holders_of(added).items()
                moves += [FileChanged(file=old, added=[], removed=ids) for old, ids in holders if old not in by_key]
        for change in (*changes, *moves):
            change.redo(memory, now)
        memory.log_decisions([*changes, *moves], now)
    return sum(len(change.removed) for change in changes)


def missing_from(memory: Memory, home: Path, folder: str, present: Iterable[str]) -> list[Contents]:
    in_home = _InHome(home)
    known = memory.followed.files_under(in_home(folder))
    return [Contents(key, ()) for key in sorted(known.difference(map(in_home, present)))]


def held_by(memory: Memory, home: Path, path: Path) -> set[str]:
    return memory.followed.episodes_in(_InHome(home)(key_of(path)))


def content_id(path: Path) -> str:
    """By which an erased file is known under any name."""
    with path.open("rb") as file:
        return make_id("file", hashlib.file_digest(file, "sha256").hexdigest())


def are_erased(memory: Memory, ids: Collection[str]) -> bool:
    return bool(ids) and all(ERASED in parents(memory.database, name) for name in ids)


class _InHome:
    """Gives a file in the home a key that stays when the home is moved or restored."""

    def __init__(self, home: Path) -> None:
        self._home = key_of(home)

    def __call__(self, key: str) -> str:
        return key.replace(self._home, "home", 1) if key.startswith(self._home) else key
