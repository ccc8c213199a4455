"""One writer at a time. The kernel frees the lock when its holder dies, so it is never stale."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stillhouse.errors import HomeBusy
from stillhouse.store.files import private_opener
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now

WAIT_SECONDS = 3.0
COPIES_WAIT_SECONDS = 600.0


@contextmanager
def writer_lock(state: Path, purpose: str, *, wait: float = WAIT_SECONDS, name: str = "lock") -> Iterator[None]:
    with open(state / name, "a+", opener=private_opener, encoding="utf-8", errors="replace") as file:
        deadline = time.monotonic() + wait
        while not _acquire(file):
            if time.monotonic() >= deadline:
                file.seek(0)
                holder = file.read(200) or "another process"
                raise HomeBusy(f"This home is being written by {holder}. Wait for it to finish, or stop it.")
            time.sleep(0.05)
        file.truncate(0)
        file.write(f"`{purpose}` (process {os.getpid()}, since {utc_now():%Y-%m-%d %H:%M:%S} UTC)")
        file.flush()
        yield


def _acquire(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def alone_with_copies(home: Home) -> Iterator[Path]:
    """Keeps a backup, an export and an erasure apart. It gives a scratch folder, cleared of what a crash left."""
    scratch = home.state / ".copies"
    with writer_lock(home.state, "backup, export or erase", wait=COPIES_WAIT_SECONDS, name="copies.lock"):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
