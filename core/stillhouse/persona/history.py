"""Revisions of the persona, and the transaction that makes one across its files and the database.

What the files held is saved in an undo file before they are written. The revision exists once it is in the log.
Whoever next takes the database's write lock finds the undo file, and either discards it or puts the old texts back.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from stillhouse.errors import Conflict, NotFound
from stillhouse.memory.audiences import Audiences
from stillhouse.persona.audit import Action, Audit, Event
from stillhouse.persona.files import Change, Files, read_files, text_hash, text_node, write_files
from stillhouse.store.blobs import is_kept
from stillhouse.store.database import Database
from stillhouse.store.files import discard_drafts, sync_folder, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.lineage import link
from stillhouse.store.records import Record
from stillhouse.text.copying import keeps_most_of


class _Undo(Record):
    revision: int
    changes: Sequence[Change]


def revision_id(number: int | None) -> str:
    return f"rev-{number}"


class History:
    def __init__(self, home: Home, database: Database, catch_up: Callable[[], None]) -> None:
        self._catch_up = catch_up
        self._root = home.root
        self._undo_file = home.state / "undo.json"
        self._database = database
        self.audit = Audit(database)

    @property
    def was_interrupted(self) -> bool:
        return self._undo_file.exists()

    @contextmanager
    def transaction(self, now: datetime) -> Iterator[Files]:
        """Give the files as they stand, with the owner's edits recorded. What `write` does lasts only on success."""
        try:
            with self._database.transaction():
                self.recover()
                files = read_files(self._root)
                self._record_edits(files, now)
                yield files
        finally:
            if self.was_interrupted:
                self.recover()

    def write(self, changes: Sequence[Change]) -> Files:
        """At most once in a transaction, and followed by `record`. Return the files as they then read."""
        links = [change.path for change in changes if (self._root / change.path).is_symlink()]
        if links:
            raise Conflict(f"{links[0]} is a link, which this would cut. Replace it with a copy, or link its folder.")
        discard_drafts(self._undo_file)
        write_atomically(
            self._undo_file, _Undo(revision=self.audit.last_revision() + 1, changes=changes).model_dump_json()
        )
        write_files(self._root, [(change.path, change.after) for change in changes])
        return read_files(self._root)

    def record(
        self, action: Action, changes: Sequence[Change], now: datetime, subject: str | None = None, note: str = ""
    ) -> Event:
        number = self.audit.last_revision() + 1
        hashed = self.audit.hashed(changes)
        event = Event(at=now, action=action, subject=subject, note=note, revision=number, changes=hashed)
        self.audit.append(event)
        return event

    def recover(self) -> None:
        with self._database.transaction():
            if not self.was_interrupted:
                return
            self._catch_up()  # A revision that has reached the log exists.
            undo = _Undo.model_validate_json(self._undo_file.read_bytes())
            if undo.revision > self.audit.last_revision():
                for change in undo.changes:
                    discard_drafts(self._root / change.path)
                files = read_files(self._root)  # What the owner has typed since the crash stays.
                write_files(self._root, [(c.path, c.before) for c in undo.changes if files.hold(c.path, c.after)])
                self._database.count({"gate.undone": 1})
            self._undo_file.unlink()
            sync_folder(self._undo_file.parent)

    def get(self, name: str) -> Event:
        """By its id, its number, or the id of the proposal that last made it."""
        for event in reversed(self.audit.revisions()):
            is_approval = event.action == "approved" and name == event.subject
            if is_approval or name in (revision_id(event.revision), str(event.revision)):
                return event
        raise NotFound(f"There is no revision {name}. `stillhouse history` lists them.")

    def _record_edits(self, files: Files, now: datetime) -> None:
        revisions = self.audit.revisions()
        recorded = {change.path: change.after for event in revisions for change in event.changes}
        found = {path: text_hash(text) for path, text in files.texts.items()}
        changes = [
            Change(path=path, before=self.audit.text(recorded.get(path)), after=files.texts.get(path))
            for path in sorted((recorded.keys() | found.keys()) - files.unreadable.keys())
            if recorded.get(path) != found.get(path)
        ]
        if changes:
            self.inherit(changes, files)
            self.record("edited" if revisions else "created", changes, now)

    def inherit(self, edits: Sequence[Change], files: Files) -> None:
        """Before they are recorded. An edit descends from its file's last text, and from any that it copies."""
        last = {
            change.path: change.after for event in self.audit.revisions() for change in event.changes if change.after
        }
        audiences = Audiences(self._database)
        # A public file that is still there is passed over: likeness to it says little, and matters to nobody.
        others = {
            version: (self.audit.text(version) or "").rpartition("\n---\n")[2]  # Front matter is much the same in all.
            for path, version in last.items()
            if path not in files.texts or not audiences.is_public(f"text:{version}")
        }
        for edit in edits:
            if edit.after is not None and not is_kept(self._database, text_hash(edit.after)):
                copied = [version for version, text in others.items() if keeps_most_of(text, edit.after)]
                sources = filter(None, [last.get(edit.path), *copied])
                link(self._database, text_node(edit.after), (f"text:{version}" for version in sources))
