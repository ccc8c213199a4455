"""The documents: for each file, its latest version and what changed on the way there. `filing` logs both."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, timedelta
from pathlib import PurePosixPath
from typing import Literal

from stillhouse.errors import NotFound
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record, make_id, stamp

MOST_COPIES = 50
"""So many documents may share a part. Each adds its name to the part's keywords."""
OWNERS = "owner"
SAME_IMPORT_WITHIN = timedelta(hours=1)

Action = Literal["added", "edited", "renamed", "removed"]


class About(Record):
    """What is known of a document, besides its text."""

    name: str
    """Its path below the folder or archive that was imported."""
    format: str = ""
    title: str = ""
    aliases: list[str] = []
    properties: dict[str, str] = {}
    """The rest of its front matter."""
    left_out: list[str] = []
    """What its reader knows that it has not read."""

    @property
    def front_matter(self) -> tuple[object, ...]:
        return self.title, self.aliases, self.properties

    @property
    def property_lines(self) -> list[str]:
        return [f"{name}: {value}" for name, value in self.properties.items()]


class Version(Record):
    document: str
    """The id that it keeps through edits and renames."""
    number: int
    file: str
    """Its key: a hash of its path."""
    origin: str
    """The import that last read it."""
    about: About
    text_hash: str = ""
    voice: str = ""
    """`OWNERS`, or a hash of its authors."""
    records: int = 0
    """How many it has, if it is a file of records or messages and no text."""
    only_adds: bool = False
    """It came in an export, so it stays when its file goes."""
    is_removed: bool = False
    parts: list[str] = []
    """The episodes that hold its text, in order. Of an export's records, only the first is named here."""


def erased_as(text_hash: str, voice: str = "") -> str:
    """An id for a text, or for that text in one voice. An erasure lists both."""
    return make_id("file", text_hash, voice)


class Change(Record):
    document: str
    at: datetime
    action: Action
    name: str
    earlier_name: str | None = None
    added: list[str] = []
    removed: list[str] = []
    """Both are parts."""
    properties_added: list[str] = []
    properties_removed: list[str] = []
    is_owners: bool = False
    """Whether its front matter was the owner's, before and after."""


class Label(Record):
    """What the documents that hold a part now say of it. An edit or a rename changes this, and not the part."""

    document: str
    files: list[str]
    names: list[str] = []
    """Titles and aliases."""
    properties: list[str] = []
    """Only on a document's first part."""
    origins: list[str] = []

    @property
    def paths(self) -> list[str]:
        return [file.removesuffix(PurePosixPath(file).suffix) for file in self.files]


class Documents:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, document: str) -> Version:
        version = self.find(document)
        if version is None:
            raise NotFound(f"There is no document {document}. `stillhouse imports --files` lists them.")
        return version

    def find(self, document: str) -> Version | None:
        return next(self._select("id = ?", document), None)

    def at(self, file: str) -> Version | None:
        """The one that this file holds, or else the last that it held."""
        return next(self._select("file = ? ORDER BY is_removed, at DESC LIMIT 1", file), None)

    def with_text(self, text_hash: str) -> Iterator[Version]:
        """Those whose files have gone come first, and then the newest."""
        return self._select(f"text_hash = ? ORDER BY is_removed DESC, rowid DESC LIMIT {MOST_COPIES}", text_hash)

    def named(self, name: str, kind_of_key: str) -> Iterator[Version]:
        return self._select("name = ? AND instr(file, ?) = 1 AND NOT is_removed ORDER BY at DESC", name, kind_of_key)

    def just_removed(self, origin: str, now: datetime) -> Iterator[Version]:
        return self._select("is_removed AND origin = ? AND at >= ?", origin, stamp(now - SAME_IMPORT_WITHIN))

    def listed(self, folder: str, key: str, limit: int, offset: int) -> Iterator[Version]:
        """`folder` is a document's id, an import's id or name, a folder or a file as they are cited, or a key."""
        return self._select(
            "NOT is_removed AND (?1 IN ('', origin, id) "
            "OR instr(file || '/', coalesce(nullif(?2, ''), ?1) || '/') = 1 "
            "OR instr('/' || name || '/', '/' || ?1 || '/') OR origin IN (SELECT id FROM imports WHERE name = ?1)) "
            "ORDER BY name, id LIMIT ?3 OFFSET ?4",
            *(folder, key, limit, offset),
        )

    def with_name(self, part: str, limit: int, offset: int) -> Iterator[Version]:
        where = "NOT is_removed AND instr(lower(name), lower(?)) ORDER BY name, id LIMIT ? OFFSET ?"
        return self._select(where, part, limit, offset)

    def all(self) -> Iterator[Version]:
        return self._select("1 ORDER BY rowid")

    def parts_ever(self) -> dict[str, set[str]]:
        """By document, the oldest first."""
        parts = {version.document: set(version.parts) for version in self.all()}
        for side in ("$.added", "$.removed"):
            for document, part in self._database.rows(
                "SELECT document, value FROM changes, json_each(record, ?)", side
            ):
                parts[document].add(part)
        return parts

    def names_ever(self, documents: Iterable[str]) -> set[str]:
        sql = f"SELECT json_extract(record, '$.name') FROM changes WHERE document {AMONG}"
        return set(self._database.column(sql, as_list(documents)))

    def holders_of(self, part: str) -> list[Version]:
        held = "SELECT file FROM file_episodes WHERE episode = ? AND until IS NULL"
        return list(
            self._select(
                f"text_hash != '' AND NOT is_removed AND file IN ({held}) ORDER BY rowid LIMIT {MOST_COPIES}", part
            )
        )

    def changed_at(self, document: str) -> datetime:
        return datetime.fromisoformat(self._database.value("SELECT at FROM documents WHERE id = ?", document))

    def put(self, version: Version, now: datetime) -> None:
        self._database.execute(
            "INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, '') ON CONFLICT DO UPDATE SET "
            "file = ?2, name = ?3, origin = ?4, text_hash = ?5, is_removed = ?6, at = ?7, record = ?8, seal = ''",
            *(version.document, version.file, version.about.name, version.origin, version.text_hash),
            *(version.is_removed, stamp(now), version.model_dump_json(exclude_defaults=True)),
        )

    def seal(self, document: str, seal: str) -> None:
        """While its file has this hash, it need not be read again."""
        self._database.execute("UPDATE documents SET seal = ?1 WHERE id = ?2 AND seal != ?1", seal, document)

    def sealed(self, file: str, seal: str) -> Version | None:
        return next(self._select("file = ? AND seal = ?", file, seal), None)

    def note(self, change: Change) -> None:
        if change.action == "renamed":  # An import lets a file go before it finds it under its new name.
            sql = "DELETE FROM changes WHERE document = ? AND at >= ? AND json_extract(record, '$.action') = 'removed'"
            self._database.execute(sql, change.document, stamp(change.at - SAME_IMPORT_WITHIN))
        record = change.model_dump_json(exclude_defaults=True)
        self._database.insert("changes", document=change.document, at=stamp(change.at), record=record)

    def changes(self, since: datetime | None, document: str | None, limit: int, offset: int) -> list[Change]:
        """The latest first."""
        return self._database.records(
            Change,
            "SELECT record FROM changes WHERE at >= ? AND document = coalesce(?, document) "
            "ORDER BY at DESC, number DESC LIMIT ? OFFSET ?",
            *(stamp(since) if since else "", document, limit, offset),
        )

    def changes_to_texts(self, day: date) -> list[Change]:
        """Those of one local day, in order. Letters and other records are left out."""
        return self._database.records(
            Change,
            "SELECT changes.record FROM changes CROSS JOIN documents ON id = document "
            "WHERE changes.at BETWEEN date(?1, '-1 day') AND date(?1, '+2 days') "
            "AND date(changes.at, 'localtime') = ?1 AND NOT coalesce(json_extract(documents.record, '$.records'), 0) "
            "ORDER BY changes.at, number",
            day.isoformat(),
        )

    def changes_after(self, number: int) -> dict[int, Change]:
        rows = self._database.rows("SELECT number, record FROM changes WHERE number > ? ORDER BY 1", number)
        return {number: Change.model_validate_json(record) for number, record in rows}

    def label(self, part: str) -> Label | None:
        return next(iter(self._database.records(Label, "SELECT record FROM labels WHERE episode = ?", part)), None)

    def true_label(self, part: str) -> Label | None:
        holders = self.holders_of(part)
        if not holders:
            return None
        names = (name for it in holders for name in (it.about.title, *it.about.aliases) if name)
        properties = (line for it in holders if it.parts[:1] == [part] for line in it.about.property_lines)
        return Label(
            document=holders[0].document,
            files=list(dict.fromkeys(it.about.name for it in holders)),
            names=list(dict.fromkeys(names)),
            properties=list(dict.fromkeys(properties)),
            origins=sorted({it.origin for it in holders}),
        )

    def set_label(self, part: str, label: Label) -> None:
        record = label.model_dump_json(exclude_defaults=True)
        self._database.execute("INSERT OR REPLACE INTO labels VALUES (?, ?, ?)", part, label.document, record)

    def erase(self, ids: Collection[str]) -> list[str]:
        """Documents and parts. Return the parts of those documents, whose labels may still name them."""
        parts = [part for version in self._select(f"id {AMONG}", as_list(ids)) for part in version.parts]
        self._database.execute(f"DELETE FROM documents WHERE id {AMONG}", as_list(ids))
        self._database.execute(f"DELETE FROM changes WHERE document {AMONG}", as_list(ids))
        self._database.execute(f"DELETE FROM labels WHERE episode {AMONG}", as_list(ids))
        return parts

    def _select(self, where: str, *parameters: object) -> Iterator[Version]:
        records = self._database.column(f"SELECT record FROM documents WHERE {where}", *parameters)
        return map(Version.model_validate_json, records)
