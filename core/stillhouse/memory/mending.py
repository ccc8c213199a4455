"""Mends the log: keeps each sound record, takes the others from copies, and says which no copy has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from stillhouse.memory.erasures import erased_by, lost_by
from stillhouse.memory.log import EpisodeLog, Head, Line, as_tombstone, refuse_newer_format
from stillhouse.store.files import atomic_writer, copy_atomically


@dataclass(frozen=True)
class Place:
    """Of a sound record. A long log's text would not fit in memory."""

    file: str
    offset: int
    size: int
    id: str
    hash: str
    previous: str


class Mending:
    def __init__(self, log: EpisodeLog) -> None:
        self._log = log
        self._places: dict[int, Place] = {}
        self._recovered: dict[int, bytes] = {}
        self._emptied: set[int] = set()
        self._erased: set[str] = set()
        self._given_up: set[int] = set()
        self._last = 0
        self.format = 0
        """The newest that any record has."""
        self._read()

    def agrees_with(self, head: Head) -> bool:
        """Whether a database that ends there belongs to this log."""
        return head.seq not in self._places or self._places[head.seq].hash == head.hash

    def expect(self, head: Head) -> None:
        self._last = max(self._last, head.seq)

    @property
    def recovered(self) -> list[int]:
        return sorted(self._recovered)

    @property
    def missing(self) -> list[int]:
        return [seq for seq in range(1, self._last + 1) if seq not in self._places and seq not in self._given_up]

    @property
    def lost(self) -> list[int]:
        """With the emptied ones that no erasure names. Those are never filled again: the owner may have erased them."""
        unexplained = {seq for seq in self._emptied if seq in self._places and self._places[seq].id not in self._erased}
        return sorted({*self.missing, *unexplained} - self._given_up)

    def take_from(self, copy: EpisodeLog) -> None:
        wanted = set(self.missing)
        found = [line for line in _sound(copy) if line.entry and line.entry.seq in wanted]
        for line in (*found, *reversed(found)):  # A run of them is chained on from either end.
            if line.entry and line.entry.seq not in self._places and self._fits(line):
                self._note(line)
                self._recovered[line.entry.seq] = line.content

    def write(self, aside: Path) -> list[str]:
        """Return the files that had to change, each of which is first copied to `aside`."""
        by_file = defaultdict(list)
        for seq in sorted(self._places):
            by_file[self._places[seq].file].append(seq)
        names = sorted({*by_file, *(path.name for path in self._log.files())})
        changed = [name for name in names if not self._is_whole(name, by_file[name])]
        self._log.folder.mkdir(mode=0o700, exist_ok=True)
        for name in changed:
            path = self._log.folder / name
            old = path.read_bytes() if path.exists() else b""
            if old:
                copy_atomically(path, aside / name)
            with atomic_writer(path) as file:
                file.writelines(self._content(seq, old) for seq in by_file[name])
        return changed

    def _read(self) -> None:
        for line in _sound(self._log):
            if line.entry and line.entry.seq not in self._places:
                self._note(line)
        self._last = max(self._places, default=0)
        # A record that was edited and hashed anew is no longer the one that the next one names.
        following = self._places.get
        for seq in [
            seq for seq, place in self._places.items() if (it := following(seq + 1)) and it.previous != place.hash
        ]:
            del self._places[seq]

    def _note(self, line: Line) -> None:
        entry = line.entry
        assert entry
        self._places[entry.seq] = Place(line.file, line.offset, len(line.content), entry.id, entry.hash, entry.previous)
        self.format = max(self.format, entry.format)
        self._erased.update(erased_by(entry))
        self._given_up.update(lost_by(entry))
        if entry.is_tombstone:
            self._emptied.add(entry.seq)

    def _fits(self, line: Line) -> bool:
        entry = line.entry
        assert entry
        before = self._places.get(entry.seq - 1) if entry.seq > 1 else Head()
        after = self._places.get(entry.seq + 1)
        return after.previous == entry.hash if after else before is not None and before.hash == entry.previous

    def _is_whole(self, name: str, seqs: Iterable[int]) -> bool:
        end = 0
        for seq in seqs:
            if seq in self._recovered or self._places[seq].offset != end:
                return False
            end += self._places[seq].size
        return (self._log.folder / name).stat().st_size == end

    def _content(self, seq: int, old: bytes) -> bytes:
        place = self._places[seq]
        if seq not in self._recovered:
            return old[place.offset : place.offset + place.size].rstrip(b"\n") + b"\n"
        return as_tombstone(self._recovered[seq]) if place.id in self._erased else self._recovered[seq]


def _sound(log: EpisodeLog) -> Iterator[Line]:
    for path in log.files():
        for line in log.lines(path):
            refuse_newer_format(path, line)
            if line.entry and (line.entry.is_intact or line.entry.is_tombstone):
                yield line
