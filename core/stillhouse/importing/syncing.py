"""How a file is known again, and what follows from its going."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from pathlib import Path

from stillhouse.importing.report import ImportReport
from stillhouse.memory.filing import becoming, file_holds
from stillhouse.memory.memory import Decided, Memory
from stillhouse.store.lineage import ERASED, parents
from stillhouse.store.records import digest, make_id

UNNAMED = "a file of records"


def key_of(path: Path) -> str:
    """It tells a server which file is which, and which are in one folder, and no more."""
    absolute = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    return "/".join(map(_hashed, absolute.parts))


def key_within(whole: str, name: str) -> str:
    """For a member of the archive with this key, or for an upload of the import with this id."""
    return f"{whole}/{_hashed(name)}"


def keys_down_to(key: str) -> Iterator[str]:
    """Of each folder above it, and its own."""
    return accumulate(key.split("/"), lambda folder, name: f"{folder}/{name}")


def is_missing(key: str) -> bool:
    """Whether this machine has no such path. One that cannot be looked at may still be there."""
    top, *names = key.split("/")
    place = Path("/")
    with suppress(OSError):
        for name in names if top == key_of(place) else ():
            found = next((path for path in place.iterdir() if _hashed(path.name) == name), None)
            if found is None:
                return True
            place = found
    return False


class InHome:
    """Gives a file in the home a key that stays when the home is moved or restored."""

    def __init__(self, home: Path) -> None:
        self._home = key_of(home)

    def __call__(self, key: str) -> str:
        return key.replace(self._home, "home", 1) if key.startswith(self._home) else key


def missing_from(memory: Memory, folder: str, present: Iterable[str]) -> list[str]:
    """A folder among `present` could not be read, and stands for all that it held."""
    there = set(present)
    missing = (key for key in sorted(memory.followed.files_under(folder)) if there.isdisjoint(keys_down_to(key)))
    return [key for key in missing if not any(it.only_adds for it in filter(None, [memory.documents.at(key)]))]


def remove(memory: Memory, files: Iterable[str], now: datetime, report: ImportReport) -> None:
    """The caller holds a transaction."""
    decisions: list[Decided] = []
    for file in files:
        held = memory.followed.episodes_in(file)
        version = memory.documents.at(file)
        going: list[Decided] = [*file_holds(memory, file, [])]
        if version and not version.is_removed:
            removed = version.model_copy(update={"is_removed": True, "number": version.number + 1})
            going = becoming(memory, version, removed)
        for decided in going:
            decided.redo(memory, now)
        decisions += going
        if not are_erased(memory, held):
            report.note_removed(version.about.name if version else UNNAMED, len(memory.followed.gone_among(held)))
    if not report.dry_run:
        memory.log_decisions(decisions, now)


def content_id(path: Path) -> str:
    """By which an erased file is known under any name."""
    with path.open("rb") as file:
        return make_id("file", hashlib.file_digest(file, "sha256").hexdigest())


def are_erased(memory: Memory, ids: Collection[str]) -> bool:
    return bool(ids) and all(ERASED in parents(memory.database, name) for name in ids)


def _hashed(name: str) -> str:
    return digest(name.encode(errors="surrogateescape").hex())[:10]
