"""How long a model server may take, and how long it may say nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from stillhouse.errors import ModelUnavailable, Notify
from stillhouse.llm.stopping import stopped_by

SILENT_SHARE = 0.1
LEAST_SILENCE_SECONDS = 30.0
BYTES_READ_A_SECOND = 40  # About ten tokens. A model says nothing while it reads, and a processor reads this slowly.
TELL_AFTER_SECONDS = 10.0
TELL_EVERY_SECONDS = 1.0


@contextmanager
def within(seconds: float, failure: Callable[[], Exception]) -> Iterator[None]:
    """One deadline for all the calls in the block, with their retries."""
    deadline = time.monotonic() + seconds

    def check() -> None:
        if time.monotonic() >= deadline:
            raise failure()

    with stopped_by(check):
        yield


@dataclass
class Silence:
    """Of one request."""

    subject: str
    timeout_seconds: float
    unread_bytes: int
    tell: Notify
    _since: float = field(default_factory=time.monotonic)
    _told_at: float = 0.0

    def end(self) -> None:
        self._since = time.monotonic()
        self.unread_bytes = 0

    def check(self) -> None:
        now = time.monotonic()
        limit = max(self.timeout_seconds * SILENT_SHARE, LEAST_SILENCE_SECONDS)
        limit += self.unread_bytes / BYTES_READ_A_SECOND
        seconds = now - self._since
        said = f"{self.subject} has had no word from the model for {seconds:.0f} seconds"
        if seconds >= limit:
            raise ModelUnavailable(f"{said}. Restart its server if it is stuck, or raise model.timeout_seconds.")
        if seconds >= TELL_AFTER_SECONDS and now - self._told_at >= TELL_EVERY_SECONDS:
            self._told_at = now
            self.tell(f"{said}, and gives up at {min(limit, self.timeout_seconds):.0f}. It is reading, or it is stuck.")
