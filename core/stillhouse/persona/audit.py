"""The audit log: every proposal, decision and edit, each chained to the one before."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import ValidationError

from stillhouse.errors import DamagedState
from stillhouse.persona.files import Change
from stillhouse.store.blobs import get_blob, put_blob
from stillhouse.store.database import Database
from stillhouse.store.home import REPAIR
from stillhouse.store.records import Record, canonical, digest

Action = Literal["created", "edited", "approved", "rolled_back", "proposed", "rejected", "stale", "reopened", "erased"]

_START = "0" * 64


class Hashed(Record):
    """A change with its texts named by hash, so that the chain holds no text of the persona."""

    path: str
    before: str | None
    after: str | None


class Event(Record):
    at: datetime
    action: Action
    subject: str | None = None
    """The proposal, or the revision that was rolled back."""
    digest: str | None = None
    """Of the whole proposal."""
    note: str = ""
    revision: int | None = None
    changes: tuple[Hashed, ...] = ()


class AuditEntry(NamedTuple):
    number: int
    at: datetime
    action: str


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def head(self) -> str:
        return self._database.fact("audit_head") or _START

    def append(self, event: Event) -> None:
        record = canonical(event).decode()
        with self._database.transaction():
            link = digest([self.head, record])
            self._database.insert("audit", hash=link, subject=event.subject, revision=event.revision, record=record)
            self._database.set_fact("audit_head", link)
            self._database.count({f"gate.{event.action}": 1})

    def rewrite(self, change: Callable[[Event], Event]) -> None:
        """For an erasure. The chain is made anew, so whoever asks for one has first checked that it is intact."""
        link = _START
        with self._database.transaction():
            for number, record in self._database.rows("SELECT number, record FROM audit ORDER BY number"):
                event = Event.model_validate_json(record)
                changed = change(event)
                stored = record if changed == event else canonical(changed).decode()
                link = digest([link, stored])
                self._database.execute("UPDATE audit SET hash = ?, record = ? WHERE number = ?", link, stored, number)
            self._database.set_fact("audit_head", link)

    def revisions(self, after: int = 0) -> list[Event]:
        """By number. The log has one that an erasure rewrote behind later ones."""
        return sorted(self._events("revision > ?", after), key=lambda event: event.revision or 0)

    def has_revision(self, number: int | None) -> bool:
        return bool(self._database.value("SELECT 1 FROM audit WHERE revision = ?", number))

    def last_revision(self) -> int:
        return int(self._database.value("SELECT coalesce(max(revision), 0) FROM audit"))

    def latest(self, limit: int) -> list[AuditEntry]:
        """Newest first. Unlike `revisions`, it passes over an entry that is damaged."""
        rows = self._database.rows(
            "SELECT number, json_extract(record, '$.at'), json_extract(record, '$.action') FROM audit "
            "WHERE json_valid(record) ORDER BY number DESC LIMIT ?",
            limit,
        )
        return [AuditEntry(number, datetime.fromisoformat(at), action) for number, at, action in rows]

    def about(self, subject: str) -> list[Event]:
        return self._events("subject = ?", subject)

    def hashed(self, changes: Sequence[Change]) -> tuple[Hashed, ...]:
        return tuple(Hashed(path=c.path, before=self._put(c.before), after=self._put(c.after)) for c in changes)

    def texts(self, changes: Sequence[Hashed]) -> list[Change]:
        return [Change(path=c.path, before=self.text(c.before), after=self.text(c.after)) for c in changes]

    def text(self, name: str | None) -> str | None:
        return None if name is None else get_blob(self._database, name).decode()

    def problems(self) -> Iterator[str]:
        previous = _START
        for number, link, subject, revision, record in self._database.rows("SELECT * FROM audit ORDER BY number"):
            try:
                event = Event.model_validate_json(record)
                self.texts(event.changes)
                if link != digest([previous, record]) or (subject, revision) != (event.subject, event.revision):
                    yield f"Audit entry {number} was edited, or an entry before it was removed."
            except ValidationError:
                yield f"Audit entry {number} cannot be read."
            except DamagedState:
                yield f"A text that audit entry {number} names is missing or was edited."
            previous = link
        if previous != self.head:
            yield "Entries were removed from the end of the audit log."

    def _put(self, text: str | None) -> str | None:
        return None if text is None else put_blob(self._database, text.encode(), for_good=True)

    def _events(self, where: str, *parameters: object) -> list[Event]:
        records = self._database.column(f"SELECT record FROM audit WHERE {where} ORDER BY number", *parameters)
        try:
            return list(map(Event.model_validate_json, records))
        except ValidationError as error:
            raise DamagedState(f"The audit log is damaged. {REPAIR}") from error
