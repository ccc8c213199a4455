"""The model serves one request at a time, so the home's process decides who goes first."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from threading import Condition

LOOK_SECONDS = 1.0  # A reservation lapses without waking anybody.


class Priority(IntEnum):
    CHALLENGE = 0
    CHAT = 1
    ACTING = 2
    BACKGROUND = 3


class Admission:
    def __init__(self) -> None:
        self._changed = Condition()
        self._present: Counter[Priority] = Counter()
        self._in_flight: set[object] = set()
        self._reserved_until = 0.0

    def is_clear(self, priority: Priority) -> bool:
        is_reserved = priority > Priority.CHALLENGE and time.monotonic() < self._reserved_until
        return not is_reserved and not any(self._present[other] for other in Priority if other < priority)

    @contextmanager
    def turn(self, priority: Priority) -> Iterator[bool]:
        """Begins once nothing more urgent wants the model, and says whether it had to wait."""
        work = object()
        try:
            with self._changed:
                self._present[priority] += 1
                waited = not self.is_clear(priority)
                while not self.is_clear(priority):
                    self._changed.wait(LOOK_SECONDS)
                self._in_flight.add(work)
            yield waited
        finally:
            with self._changed:
                self._present[priority] -= 1
                self.note(work, in_flight=False)

    def note(self, work: object, *, in_flight: bool) -> None:
        """For work that reaches the model from another process."""
        with self._changed:
            (self._in_flight.add if in_flight else self._in_flight.discard)(work)
            self._changed.notify_all()

    def reserve(self, seconds: float, *, patience: float) -> bool:
        """Keep the model for a challenge. Return whether all that was in flight has finished."""
        with self._changed:
            self._reserved_until = time.monotonic() + patience + seconds
            return self._changed.wait_for(lambda: not self._in_flight, patience)

    def cancel_reservation(self) -> None:
        with self._changed:
            self._reserved_until = 0
            self._changed.notify_all()
