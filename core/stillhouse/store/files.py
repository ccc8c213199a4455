"""Files that are private, survive a crash, and read the same however they were saved."""

import codecs
import glob
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from stillhouse.errors import BadInput

MAX_EDITABLE_BYTES = 1_000_000


def private_opener(path: str, flags: int) -> int:
    """For `open(opener=...)`: a new file is readable by its owner alone."""
    return os.open(path, flags, 0o600)


def expanded(path: str | Path) -> Path:
    """As a shell reads `~`: it stands for itself if it names no user."""
    try:
        return Path(path).expanduser()
    except RuntimeError:
        return Path(path)


def sync_folder(folder: Path) -> None:
    """Make a new or renamed entry in `folder` durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_writer(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def copy_atomically(source: Path, path: Path) -> None:
    with source.open("rb") as original, atomic_writer(path) as file:
        shutil.copyfileobj(original, file)


@contextmanager
def atomic_writer(path: Path) -> Iterator[IO[bytes]]:
    """After a crash the file holds either its old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    # A set-group-id folder that its group may write is shared on purpose, as Compose shares a home with its owner.
    mode = 0o660 if path.parent.stat().st_mode & 0o2020 == 0o2020 else 0o600
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):  # A full disk names no file.
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()
    sync_folder(path.parent)


def discard_drafts(path: Path) -> None:
    """Remove what a crash left of writing `path`. Nobody may be writing it now."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.tmp"):
        draft.unlink()


def encoding_of(start: bytes) -> str:
    """UTF-8, -16 or -32, told apart by the byte-order mark or by where the zero bytes fall."""
    return json.detect_encoding(start[:4])


def decode_western(raw: bytes) -> str | None:
    """Read bytes that are not UTF-8 as Windows-1252, unless they look like another script or damaged UTF-8."""
    foreign = sum(byte > 127 for byte in raw)
    if foreign > len(raw) * 0.1 + 2 or not codecs.decode(raw, "utf-8", "ignore").isascii():
        return None
    try:
        return raw.decode("cp1252")
    except UnicodeDecodeError:
        return None


def read_editable(path: Path) -> str:
    """The text of a file that the owner may have saved with any editor."""
    if path.stat().st_size > MAX_EDITABLE_BYTES:
        raise BadInput(f"{path} is larger than {MAX_EDITABLE_BYTES:,} bytes. Shorten it.")
    raw = path.read_bytes()
    try:
        text: str | None = raw.decode(encoding_of(raw))
    except UnicodeDecodeError:
        text = decode_western(raw)
    if text is None:
        raise BadInput(f"{path} is in an encoding that cannot be recognised. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def new_folder(place: str | Path) -> Iterator[Path]:
    """It is filled beside its place and then moved there, so that a failure leaves no half of it."""
    folder = expanded(place).resolve()
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise BadInput(f"{folder} exists. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        draft = Path(scratch) / "new"
        draft.mkdir(mode=0o700)
        yield draft
        draft.rename(folder)
