"""The episode log: append-only daily JSON Lines, each record chained to the one before."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import ConfigDict, JsonValue, ValidationError

from stillhouse.memory.episode import Episode
from stillhouse.store.files import atomic_writer, discard_drafts, private_opener, sync_folder, write_atomically
from stillhouse.store.home import require_known_format
from stillhouse.store.records import Record, canonical, digest, stamp

LOG_FORMAT = 4
WHOLE_FROM = 3
"""The first format that holds the agent's standing, and the imports with their marks."""
_DAY_FILE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}\.jsonl")


class _Versioned(Record):
    format: int


class Entry(_Versioned):
    model_config = ConfigDict(extra="forbid")

    seq: int
    id: str
    recorded_at: str
    previous: str
    payload_hash: str
    hash: str
    payload: dict[str, JsonValue]

    @property
    def true_hash(self) -> str:
        """It covers the payload only through the payload's hash, so that a payload can be erased."""
        return digest(self.model_dump(exclude={"hash", "payload"}))

    @property
    def is_intact(self) -> bool:
        return self.hash == self.true_hash and self.payload_hash == digest(self.payload)

    @property
    def is_tombstone(self) -> bool:
        return not self.payload and self.hash == self.true_hash


class Head(Record):
    """The last record that the database knows, and where it ends."""

    seq: int = 0
    hash: str = "0" * 64
    file: str = ""
    size: int = 0


@dataclass(frozen=True)
class Line:
    file: str
    offset: int
    content: bytes
    entry: Entry | None
    """None if the line is not a record."""

    @property
    def end(self) -> int:
        return self.offset + len(self.content)


@dataclass(frozen=True)
class EpisodeLog:
    folder: Path

    def files(self) -> list[Path]:
        return [self.folder / name for name in sorted(filter(_DAY_FILE.fullmatch, self._names()))]

    def _names(self) -> list[str]:
        return os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208

    def append(self, head: Head, episodes: Sequence[Episode], now: datetime) -> list[Line]:
        """Return once the records are on the disk."""
        # A clock that is set back must not put a record into an earlier file.
        name = max(f"{stamp(now)[:10]}.jsonl", head.file)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        lines = []
        previous = head.hash
        with open(self.folder / name, "ab", opener=private_opener) as file:
            for seq, episode in enumerate(episodes, head.seq + 1):
                entry = _chain(episode, seq, previous, now)
                lines.append(Line(name, file.tell(), canonical(entry) + b"\n", entry))
                file.write(lines[-1].content)
                previous = entry.hash
            file.flush()
            os.fsync(file.fileno())
        if name != head.file:
            sync_folder(self.folder)
            sync_folder(self.folder.parent)
        return lines

    def lines(self, path: Path, offset: int = 0) -> Iterator[Line]:
        with path.open("rb") as file:
            file.seek(offset)
            for content in file:
                yield Line(path.name, offset, content, _parse(content))
                offset += len(content)

    def find(self, file: str, offset: int, entry_hash: str) -> Entry | None:
        path = self.folder / file
        if path.exists():
            for start in (offset, 0):  # Damage to an earlier line moves this one, so look from the top too.
                for line in self.lines(path, start):
                    if line.entry and line.entry.hash == entry_hash:
                        return line.entry if line.entry.is_intact else None
        return None

    def first_unreadable(self) -> str | None:
        """Where a line is too damaged to tell whose record it is."""
        for path in self.files():
            for number, line in enumerate(self.lines(path), 1):
                if line.content.endswith(b"\n") and not (line.entry and line.entry.hash == line.entry.true_hash):
                    return f"{path}:{number}"
        return None

    def ends_at(self, head: Head) -> bool:
        """Every request asks, so it makes no path for each of the years' files."""
        last = max(filter(_DAY_FILE.fullmatch, (name for name in self._names() if name >= head.file)), default=None)
        if last is None:
            return not self.files()
        return (last, (self.folder / last).stat().st_size) == (head.file, head.size)

    def after(self, head: Head) -> Iterator[Line]:
        """The intact records that were written but never reached the database."""
        for path in self.files():
            if path.name >= head.file:
                for line in self.lines(path):
                    refuse_newer_format(path, line)
                    if line.entry and line.entry.seq > head.seq and (line.entry.is_intact or line.entry.is_tombstone):
                        yield line

    def erase(self, files: Iterable[str], ids: Collection[str]) -> None:
        for path in (self.folder / name for name in files if (self.folder / name).exists()):
            discard_drafts(path)
            with atomic_writer(path) as file:
                for line in self.lines(path):
                    file.write(as_tombstone(line.content) if line.entry and line.entry.id in ids else line.content)
        for torn in self.folder.glob("*.torn-*"):  # It was never acknowledged, and may quote anything.
            torn.unlink()

    def repair(self) -> str | None:
        """Mend a last line that a crash tore, and say what was done."""
        for path in self.files()[-1:]:
            with path.open("r+b") as file:
                size = file.seek(0, os.SEEK_END)
                if size == 0 or os.pread(file.fileno(), 1, size - 1) == b"\n":
                    break
                last = max(self.lines(path), key=lambda line: line.offset)
                if last.entry:
                    file.write(b"\n")
                    outcome = "Its record was whole, and is kept."
                else:
                    aside = path.with_name(f"{path.stem}.torn-{last.offset}-{digest(last.content.hex())[:8]}")
                    write_atomically(aside, last.content)
                    file.truncate(last.offset)
                    outcome = f"Its {len(last.content)} bytes are now in {aside.name}."
                file.flush()
                os.fsync(file.fileno())
            return f"Repaired a torn last line in {path}. {outcome}"
        return None


def as_tombstone(content: bytes) -> bytes:
    """The record without its payload, padded so that no later record moves."""
    emptied = Entry.model_validate_json(content).model_copy(update={"payload": {}})
    return canonical(emptied).ljust(len(content) - 1) + b"\n"


def _chain(episode: Episode, seq: int, previous: str, now: datetime) -> Entry:
    payload = episode.model_dump(mode="json", exclude_defaults=True)
    entry = Entry(
        format=LOG_FORMAT,
        seq=seq,
        id=episode.id,
        recorded_at=stamp(now),
        previous=previous,
        payload_hash=digest(payload),
        hash="",
        payload=payload,
    )
    return entry.model_copy(update={"hash": entry.true_hash})


def _parse(content: bytes) -> Entry | None:
    try:
        return Entry.model_validate_json(content)
    except ValidationError:
        return None


def refuse_newer_format(path: Path, line: Line) -> None:
    try:
        record = line.entry or _Versioned.model_validate_json(line.content)
    except ValidationError:
        return
    require_known_format(path, record.format, LOG_FORMAT)
