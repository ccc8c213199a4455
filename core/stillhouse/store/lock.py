"""Locks between processes. The kernel frees one when its holder dies, so it is never stale."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from stillhouse.errors import HomeBusy
from stillhouse.store.files import private_opener, scratch_folder
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now

WAIT_SECONDS = 3.0
COPIES_WAIT_SECONDS = 600.0


@contextmanager
def writer_lock(state: Path, purpose: str, *, wait: float = WAIT_SECONDS, name: str = "lock") -> Iterator[None]:
    with _opened(state / name) as file:
        _wait_for(file, fcntl.LOCK_EX, wait)
        _sign(file, purpose)
        yield


@contextmanager
def shared_lock(state: Path, purpose: str, when_alone: Callable[[], None], *, wait: float) -> Iterator[None]:
    """Held beside other such writers, and never beside a `writer_lock`."""
    with _opened(state / "lock") as file:
        if _acquire(file, fcntl.LOCK_EX):
            _sign(file, purpose)
            when_alone()
        _wait_for(file, fcntl.LOCK_SH, wait)
        yield


@contextmanager
def signalling(path: Path) -> Iterator[None]:
    """For as long as the block lasts, `is_signalled` is true in every process."""
    with ExitStack() as stack:
        with suppress(OSError):  # In a read-only home, nobody else is at work.
            fcntl.flock(stack.enter_context(_opened(path)), fcntl.LOCK_SH)
        yield


def is_signalled(path: Path) -> bool:
    with suppress(OSError), path.open() as file:
        return not _acquire(file, fcntl.LOCK_EX)
    return False


def _opened(path: Path) -> IO[str]:
    return open(path, "a+", opener=private_opener, encoding="utf-8", errors="replace")


def _wait_for(file: IO[str], mode: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not _acquire(file, mode):
        if time.monotonic() >= deadline:
            file.seek(0)
            holder = file.read(200) or "another process"
            raise HomeBusy(f"This home is being written by {holder}. Wait for it to finish, or stop it.")
        time.sleep(0.05)


def _sign(file: IO[str], purpose: str) -> None:
    file.truncate(0)
    file.write(f"`{purpose}` (process {os.getpid()}, since {utc_now():%Y-%m-%d %H:%M:%S} UTC)")
    file.flush()


def _acquire(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def alone_with_copies(home: Home) -> Iterator[Path]:
    """Keeps a backup, an export and an erasure apart. It gives a scratch folder, cleared of what a crash left."""
    with (
        writer_lock(home.state, "backup, export or erase", wait=COPIES_WAIT_SECONDS, name="copies.lock"),
        scratch_folder(home.state / ".copies") as scratch,
    ):
        yield scratch
