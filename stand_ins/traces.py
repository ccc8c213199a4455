"""Looks for a word in every byte of a home, however it is packed."""

import io
import sqlite3
import tarfile
import zlib
from contextlib import closing


def traces(home, *words):
    """The places that hold one of these lower-case words."""
    return [place for place, content in _contents(home) if any(word.encode() in content.lower() for word in words)]


def _contents(home):
    if (home / "state/stillhouse.db-wal").exists():  # Its latest rows are not in the file yet.
        with closing(sqlite3.connect(home / "state/stillhouse.db")) as database:
            yield from ((f"state/stillhouse.db:{table}", rows) for table, rows in _tables(database))
    for path in sorted(home.rglob("*")):
        yield from _unpacked(str(path.relative_to(home)), path.read_bytes() if path.is_file() else b"")


def _unpacked(place, content):
    yield place, place.encode() + content
    if place.endswith(".tar.gz"):
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            for member in archive:
                yield from _unpacked(f"{place}:{member.name}", archive.extractfile(member).read())
    elif content.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(content[:18] + b"\1\1" + content[20:])  # In memory it can have no write-ahead log.
            yield from ((f"{place}:{table}", rows) for table, rows in _tables(database))


def _tables(database):
    """A row may lie across two pages, a blob is compressed, and a keyword is stored without its shared beginning."""
    for table, sql in database.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'table'").fetchall():
        if "fts5" in sql:
            database.execute(f"CREATE VIRTUAL TABLE temp.{table}_terms USING fts5vocab (main, {table}, row)")
            yield table, repr(database.execute(f"SELECT term FROM {table}_terms").fetchall()).encode()
        elif table == "blobs":
            yield table, b"".join(zlib.decompress(blob) for (blob,) in database.execute("SELECT content FROM blobs"))
        else:
            rows = database.execute(f"SELECT * FROM {table}")
            yield table, "\n".join(value for row in rows for value in row if isinstance(value, str)).encode()
