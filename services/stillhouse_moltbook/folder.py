"""The adapter's private folder: the key, and files that survive a crash."""

import fcntl
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stillhouse_moltbook.errors import AdapterError

KEY = "key"

_KEY_SHAPE = re.compile(r"[!-~]{8,500}")


@dataclass(frozen=True)
class Folder:
    path: Path

    def key(self, environment: Mapping[str, str]) -> str | None:
        given = environment.get("MOLTBOOK_API_KEY", "").strip()
        # Dropping these reads a key that an editor saved as UTF-16, or with a byte-order mark.
        key = given or self.read(KEY).translate(None, b"\0\xef\xbb\xbf\xfe\xff").decode("latin-1").strip()
        if key and not is_key(key):
            raise AdapterError(
                f"{'MOLTBOOK_API_KEY' if given else self.path / KEY} must hold the key and nothing else."
            )
        return key or None

    def adopt_key(self, key: str) -> None:
        if not is_key(key):
            raise AdapterError("That is not a Moltbook key, so it was not taken.")
        if self.key({}) not in (None, key):
            raise AdapterError(
                f"This home has another key already, and it stays. To replace it, move {self.path} away."
            )
        self.write(KEY, key)

    def read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except FileNotFoundError:
            return b""

    def write(self, name: str, text: str) -> None:
        """After a crash the file holds either its old content or the new."""
        self.path.mkdir(mode=0o700, exist_ok=True)
        draft = self.path / f".{name}.tmp"
        with open(draft, "w", opener=_private, encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path / name)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    @contextmanager
    def held(self, name: str) -> Iterator[None]:
        self.path.mkdir(mode=0o700, exist_ok=True)
        with open(self.path / f"{name}.lock", "w", opener=_private) as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise AdapterError(f"Another `{name}` is at work on this account. Wait for it, or stop it.") from None
            yield


def is_key(text: str) -> bool:
    return _KEY_SHAPE.fullmatch(text) is not None


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
