"""A gzipped tar of plain files, which ends with the checksum of each."""

import gzip
import hashlib
import io
import shutil
import tarfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from stillhouse.errors import BadInput
from stillhouse.store.files import atomic_writer
from stillhouse.store.home import require_known_format
from stillhouse.store.records import Record

ARCHIVE_FORMAT = 1
SUFFIX = ".tar.gz"
CONTENTS = "contents.json"
MAX_CONTENTS_BYTES = 100_000_000
CHUNK_BYTES = 1 << 20


class _Contents(Record):
    format: int
    sha256: dict[str, str] = {}


@dataclass
class Archive:
    _tar: tarfile.TarFile
    checksums: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, path: Path, size: int | None = None) -> None:
        """`size` takes only so much of a file that is being added to."""
        with path.open("rb") as file:
            hashing = _Hashing(file)
            size = file.seek(0, io.SEEK_END) if size is None else size
            file.seek(0)
            self._tar.addfile(_member(name, size), hashing)
        self.checksums[name] = hashing.hash.hexdigest()


@contextmanager
def packing(file: IO[bytes]) -> Iterator[Archive]:
    # A light compression, since vectors hardly shrink.
    with gzip.GzipFile("", "wb", 3, file) as zipped, tarfile.open(fileobj=zipped, mode="w|") as tar:
        archive = Archive(tar)
        yield archive
        contents = _Contents(format=ARCHIVE_FORMAT, sha256=archive.checksums).model_dump_json(indent=1).encode()
        tar.addfile(_member(CONTENTS, len(contents)), io.BytesIO(contents))


@contextmanager
def members(file: IO[bytes], label: str) -> Iterator[Iterator[tuple[str, int, IO[bytes]]]]:
    """The name, the size and the content of each file in turn. Damage that shows within the block is explained."""
    try:
        with gzip.GzipFile(fileobj=file, mode="rb") as zipped, tarfile.open(fileobj=zipped, mode="r|") as tar:
            yield _files_in(tar)
            zipped.read(CHUNK_BYTES)  # To the end, where gzip keeps its own checksum.
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValidationError) as error:
        cause = "its list of contents cannot be read" if isinstance(error, ValidationError) else str(error)
        raise BadInput(
            f"{label} is damaged, or was not made by Stillhouse: {cause}. Nothing was written. Use another copy."
        ) from error


def _files_in(tar: tarfile.TarFile) -> Iterator[tuple[str, int, IO[bytes]]]:
    for member in tar:
        if not member.isfile() or {"", ".", ".."} & set(member.name.split("/")) or "\0" in member.name:
            raise tarfile.TarError("it holds something other than files within it")
        content = tar.extractfile(member)
        assert content
        yield member.name, member.size, content


def unpack(file: IO[bytes], folder: Path, label: str) -> None:
    """Into an empty folder, which is to be thrown away if this raises."""
    found = {}
    contents = None
    with members(file, label) as packed:
        for name, size, content in packed:
            if name == CONTENTS:
                contents = _Contents.model_validate_json(content.read(MAX_CONTENTS_BYTES))
            elif size > shutil.disk_usage(folder).free:
                raise BadInput(f"{label} does not fit on this disk, so nothing was written. Free some space.")
            else:
                found[name] = _store(content, folder / name)
        if contents is None:
            raise tarfile.TarError("it has no list of contents")
        require_known_format(Path(label), contents.format, ARCHIVE_FORMAT)
        unlike = found.items() ^ contents.sha256.items()
        if unlike:
            raise tarfile.TarError(f"{min(unlike)[0]} is not as it was packed")


class _Hashing:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.hash = hashlib.sha256()

    def read(self, size: int = -1, /) -> bytes:
        chunk = self._file.read(size)
        self.hash.update(chunk)
        return chunk


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size = size
    member.mode = 0o600
    member.mtime = int(time.time())
    return member


def _store(content: IO[bytes], path: Path) -> str:
    hashing = _Hashing(content)
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(mode=0o700)
    with atomic_writer(path) as file:
        while chunk := hashing.read(CHUNK_BYTES):
            file.write(chunk)
    return hashing.hash.hexdigest()
