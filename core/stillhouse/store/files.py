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
BLOCK_BYTES = 65_536
# Among all that chardet knows, it takes a short line of Windows-1252 for a code page of DOS.
OLDER_ENCODINGS = (
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    "gb18030",
    "big5",
    "euc_jp",
    "koi8-r",
)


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


def encoding_of(file: IO[bytes]) -> str:
    """Unicode if it reads as that, or else chardet's pick. Asked about any file, chardet takes some UTF-8 for UTF-7."""
    block = file.read(BLOCK_BYTES)
    encoding = json.detect_encoding(block[:4])
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        while block and encoding == "utf-8":
            following = file.read(BLOCK_BYTES)
            decoder.decode(block, final=not following)
            block = following
    except UnicodeDecodeError:
        import chardet  # It is slow to load, and seldom needed.

        # UTF-8 with a damaged byte stays UTF-8, so that the damage is named and the rest is kept.
        sound = sum(ord(letter) > 127 for letter in block.decode(errors="ignore"))
        if sound <= block.decode(errors="replace").count("\ufffd"):
            return chardet.detect(block, include_encodings=OLDER_ENCODINGS)["encoding"] or encoding
    return encoding


def read_editable(path: Path) -> str:
    """The text of a file that the owner may have saved with any editor."""
    if path.stat().st_size > MAX_EDITABLE_BYTES:
        raise BadInput(f"{path} is larger than {MAX_EDITABLE_BYTES:,} bytes. Shorten it.")
    with path.open("rb") as file:
        encoding = encoding_of(file)
    try:
        return path.read_text(encoding)
    except UnicodeError as error:
        raise BadInput(f"{path} is in an encoding that cannot be recognised. Save it as UTF-8.") from error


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


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Empty and private for the block. What a crash left there is cleared first."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)
