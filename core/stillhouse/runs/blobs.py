"""JSON stored under its hash, so that equal content is stored once."""

import hashlib
import zlib

from stillhouse.errors import DamagedState
from stillhouse.store.database import Database


def blob_name(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def put_blob(database: Database, content: bytes, *, for_good: bool = False) -> str:
    """A blob goes with the last journal that uses it, unless it is stored `for_good`."""
    name = blob_name(content)
    sql = "INSERT INTO blobs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET for_good = 1 WHERE excluded.for_good"
    database.execute(sql, name, for_good, zlib.compress(content))
    return name


def get_blob(database: Database, name: str) -> bytes:
    try:
        content = zlib.decompress(database.value("SELECT content FROM blobs WHERE hash = ?", name) or b"")
    except zlib.error:
        content = b""
    if blob_name(content) != name:
        raise DamagedState(f"A run's record ({name[:12]}) in {database.path} is damaged. Restore it from a backup.")
    return content


def drop_unused_blobs(database: Database) -> None:
    in_use = "SELECT answer FROM journal UNION SELECT content FROM snapshots"
    database.execute(f"DELETE FROM blobs WHERE NOT for_good AND hash NOT IN ({in_use})")
