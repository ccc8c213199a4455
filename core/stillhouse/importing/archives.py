"""Zip archives, read in place and within limits. Nothing is unpacked under a member's name."""

import io
import shutil
import zlib
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from stillhouse.errors import BadInput
from stillhouse.importing.files import File, Listed, file_time
from stillhouse.importing.syncing import key_within

MAX_MEMBERS = 100_000
MAX_LISTING_BYTES = 16_000_000
MAX_UNPACKED_BYTES = 16_000_000_000
MAX_NESTING = 2
MAX_GROWTH = 200
SMALL_BYTES = 20_000_000
"""So little is harmless, however well it was packed."""

DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError)


@dataclass
class Unpacker:
    """For one archive with all those inside it, which share its limits."""

    resources: ExitStack
    packed_bytes: int
    members: int = 0
    unpacked_bytes: int = 0

    def open(self, file: File, depth: int = 1) -> Listed:
        if depth > MAX_NESTING:
            raise BadInput(f"{file.label} lies {depth} archives deep, and {MAX_NESTING} is the limit. Unpack it first.")
        try:
            guarded = _Guarded(self._seekable(file), file.label)
            archive = self.resources.enter_context(ZipFile(guarded))
            guarded.is_opening = False
            if not all(0 <= member.header_offset < file.size for member in archive.infolist()):
                raise BadZipFile  # `ZipFile` finds this out only when it reads the member, and by another error.
        except (*DAMAGE, ValueError) as error:
            raise BadInput(f"{file.label} is not a whole zip archive. Download or make it again.") from error
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        self.members += len(members)
        self.unpacked_bytes += sum(member.file_size for member in members)
        most_bytes = min(MAX_UNPACKED_BYTES, max(SMALL_BYTES, self.packed_bytes * MAX_GROWTH))
        if self.members > MAX_MEMBERS:
            raise _too_many(file.label)
        if self.unpacked_bytes > most_bytes:
            raise BadInput(f"{file.label} unpacks to over {most_bytes:,} bytes. Unpack it, and import what you need.")
        # The other methods cannot be read a little at a time.
        if any(member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
            raise BadInput(f"{file.label} has a password, or is packed in an unusual way. Unpack it first.")
        listed = Listed(f"{file.label}/", is_an_archive=True)
        for member in members:
            changed_at = file_time(partial(datetime, *member.date_time))
            listed.add(member.filename, member.file_size, partial(archive.open, member), changed_at)
        for member_file in listed.files.values() if file.key else ():
            member_file.key = key_within(file.key, member_file.name)
        return listed

    def _seekable(self, file: File) -> IO[bytes]:
        """Going back within a packed member means unpacking it again, so an inner archive is copied out."""
        raw = self.resources.enter_context(file.opener())
        if not file.is_packed:
            return raw
        copy = self.resources.enter_context(TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(raw, copy)
        return copy


class _Guarded(io.RawIOBase):
    """`ZipFile` takes in the whole list of members with one read, before anyone can count them."""

    def __init__(self, raw: IO[bytes], label: str) -> None:
        self._raw = raw
        self._label = label
        self.is_opening = True

    def read(self, size: int = -1) -> bytes:
        if self.is_opening and size > MAX_LISTING_BYTES:
            raise _too_many(self._label)
        return self._raw.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._raw.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _too_many(label: str) -> BadInput:
    return BadInput(f"{label} has over {MAX_MEMBERS:,} members. Unpack it, and import the folder.")
