"""A file to import, whether it lies on the disk, in an archive or in an upload. A member's name is never a path."""

import codecs
import io
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, TextIO

from stillhouse.errors import BadInput
from stillhouse.importing.syncing import key_of
from stillhouse.store.files import encoding_of
from stillhouse.text.times import local_time

START_BYTES = 262_144
MOST_FOLDERS_DEEP = 20
FIRST_YEAR_OF_ZIP = 1980

Opener = Callable[[], IO[bytes]]


@dataclass(eq=False)
class File:
    place: PurePath
    """In its tree."""
    name: str
    """What it is cited as: its path below the folder or archive that was imported."""
    size: int
    opener: Opener
    tree: "Disk | Listed"
    key: str = ""
    """Of its path. Only a file that has one can be followed."""
    changed_at: datetime | None = None
    """As the disk or the archive has it. An upload does not say."""
    named_encoding: str | None = None
    _raw: IO[bytes] | None = None

    @property
    def ending(self) -> str:
        return self.place.suffix.lower()

    @property
    def is_packed(self) -> bool:
        return isinstance(self.tree, Listed) and self.tree.is_an_archive

    @property
    def label(self) -> str:
        """For a message about it."""
        return f"{self.tree.label}{self.place}"

    @property
    def position(self) -> int:
        """How far it has been read."""
        return self._raw.tell() if self._raw and not self._raw.closed else 0

    @property
    def start(self) -> str:
        """Enough to tell its format by."""
        return _start_of(self)

    @cached_property
    def encoding(self) -> str:
        if self.named_encoding:
            return self.named_encoding
        with self.opener() as raw:
            return encoding_of(raw)

    @property
    def older_encoding(self) -> str | None:
        """The one that it was read in, unless that is Unicode."""
        encoding = vars(self).get("encoding")
        return encoding if encoding and not codecs.lookup(encoding).name.startswith("utf") else None

    def open(self) -> IO[bytes]:
        self._raw = self.opener()
        return self._raw

    def open_text(self) -> TextIO:
        """Bytes that are not of its encoding are kept as surrogates, so that they spoil one record at most."""
        is_wide = codecs.lookup(self.encoding).name.startswith(("utf-16", "utf-32"))
        return io.TextIOWrapper(self.open(), self.encoding, "replace" if is_wide else "surrogateescape")

    def text(self, most_bytes: int) -> str:
        """Raises ValueError."""
        if self.size > most_bytes:
            raise ValueError(f"is larger than {most_bytes:,} bytes. Shorten it.")
        with self.open_text() as file:
            return decoded(file.read())

    def beside(self, path: str, *, up: int = 0) -> "File | None":
        """`path` is ours, and never a member's."""
        folders = self.place.parents
        return self.tree.file(folders[up] / path) if up < len(folders) else None

    def root_with(self, path: str) -> PurePath | None:
        """The nearest folder above it that has this file or folder."""
        return next((folder for folder in self.place.parents if self.tree.has(folder / path)), None)


class Disk:
    label = ""

    def file(self, place: PurePath) -> File | None:
        return on_disk(Path(place)) if Path(place).is_file() else None

    def has(self, place: PurePath) -> bool:
        return Path(place).exists()


@dataclass
class Listed:
    """The members of an archive, or the files of an upload."""

    label: str
    is_an_archive: bool
    files: dict[PurePath, File] = field(default_factory=dict)
    _folders: set[PurePath] = field(default_factory=set)

    def add(self, name: str, size: int, opener: Opener, changed_at: datetime | None = None) -> None:
        parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
        place = PurePosixPath(*parts[-MOST_FOLDERS_DEEP:] or ["unnamed"])
        self.files[place] = File(place, str(place), size, opener, self, changed_at=changed_at)
        self._folders.update(place.parents)

    def file(self, place: PurePath) -> File | None:
        return self.files.get(place)

    def has(self, place: PurePath) -> bool:
        return place in self.files or place in self._folders


def opener_of(path: Path) -> Opener:
    return lambda: path.open("rb")


def uploaded(path: Path, name: str, key: str) -> File:
    """It lies in a temporary file, whose place says nothing about it."""
    tree = Listed("", is_an_archive=False)
    tree.add(name, path.stat().st_size, opener_of(path))
    [file] = tree.files.values()
    file.key = key
    return file


def on_disk(path: Path, below: Path | None = None) -> File:
    name = path.relative_to(below).as_posix() if below else path.name
    status = path.stat()
    changed_at = file_time(lambda: datetime.fromtimestamp(status.st_mtime, UTC))
    return File(path.absolute(), name, status.st_size, opener_of(path), Disk(), key_of(path), changed_at)


def file_time(read: Callable[[], datetime]) -> datetime | None:
    """Programs that keep no time write the earliest that a disk or a zip can hold."""
    try:
        time = read()
    except (ValueError, OverflowError):
        return None
    return local_time(time) if time.year > FIRST_YEAR_OF_ZIP else None


@lru_cache(4)  # Every reader asks in turn, and a folder's starts would not all fit in memory.
def _start_of(file: File) -> str:
    with file.opener() as raw:
        start = raw.read(START_BYTES)
    return start.decode(json.detect_encoding(start[:4]), "replace")


def decoded(text: str) -> str:
    """Text from `open_text`. Raises ValueError if some of its bytes could not be read."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("some bytes are not of its encoding; save it as UTF-8, or give --encoding") from None
    return text


def require_encoding(name: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(b"  \x00\x00"), name, "replace").read()
    except (LookupError, ValueError) as error:
        raise BadInput(f"There is no encoding named {name}. Give one such as utf-8, cp1250 or gbk.") from error
