"""JSON stored under its hash, so that equal content is stored once."""

import hashlib
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator

from stillhouse.errors import DamagedState
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.home import REPAIR


def blob_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put_blob(database: Database, content: bytes, *, for_good: bool = False) -> str:
    """A blob goes with the last journal that uses it, unless it is stored `for_good`."""
    name = blob_name(content)
    sql = "INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET for_good = 1 WHERE excluded.for_good"
    database.execute(sql, name, for_good, zlib.compress(content))
    return name


def is_kept(database: Database, name: str) -> bool:
    """For good, as every recorded version of the character is."""
    return bool(database.value("SELECT for_good FROM blobs WHERE hash = ?", name))


def get_blob(database: Database, name: str) -> bytes:
    try:
        content = zlib.decompress(database.value("SELECT content FROM blobs WHERE hash = ?", name) or b"")
    except zlib.error:
        content = b""
    if blob_name(content) != name:
        raise DamagedState(f"A run's record ({name[:12]}) in {database.path} is damaged. {REPAIR}")
    return content


def damaged_blobs(database: Database) -> Iterator[str]:
    """SQLite's own check does not look within a value."""
    for name in database.column("SELECT hash FROM blobs WHERE NOT for_good"):
        try:
            get_blob(database, name)
        except DamagedState:
            yield f"A run's record ({name[:12]}) in {database.path} is damaged."


def drop_blobs(database: Database, names: Collection[str]) -> None:
    """Also those that were stored for good."""
    database.execute(f"UPDATE blobs SET for_good = 0 WHERE hash {AMONG}", as_list(names))
    drop_if_unused(database, names)


def drop_if_unused(database: Database, names: Iterable[str]) -> None:
    database.execute(
        f"DELETE FROM blobs WHERE hash {AMONG} AND NOT for_good AND hash NOT IN (SELECT answer FROM journal) "
        "AND NOT EXISTS (SELECT 1 FROM snapshots WHERE snapshots.content = hash)",
        as_list(names),
    )


def blobs_holding(database: Database, holds: Callable[[str], bool]) -> Iterator[str]:
    """Of those that are not stored for good. `holds` is given each one's JSON."""
    for name, content in database.execute("SELECT hash, content FROM blobs WHERE NOT for_good"):
        try:
            if holds(zlib.decompress(content).decode()):
                yield name
        except (zlib.error, ValueError):  # Nobody can say what a damaged one holds.
            yield name
