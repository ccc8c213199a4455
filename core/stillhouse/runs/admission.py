"""The model serves one request at a time, so the home's process decides who goes first."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from threading import Condition

from stillhouse.llm.stopping import CHECK_SECONDS, Result, raise_if_stopped, stopped_by
from stillhouse.store.lock import is_signalled, signalling


class Priority(IntEnum):
    CHALLENGE = 0
    CHAT = 1
    ACTING = 2
    BACKGROUND = 3


class _Interrupted(Exception):
    """More urgent work wants the model."""


@dataclass(eq=False)
class _Turn:
    priority: Priority
    has_begun: bool = False


class Admission:
    def __init__(self) -> None:
        self.urgent_file: Path | None = None
        """Through which the processes that write to one home tell each other of urgent work."""
        self._changed = Condition()
        self._turns: list[_Turn] = []
        self._elsewhere: set[object] = set()
        self._reserved_until = 0.0

    def is_clear(self, priority: Priority) -> bool:
        """Whether nothing more urgent wants the model."""
        with self._changed:
            if priority > Priority.CHALLENGE and time.monotonic() < self._reserved_until:
                return False
            if any(turn.priority < priority for turn in self._turns):
                return False
        return not (priority == Priority.BACKGROUND and self.urgent_file and is_signalled(self.urgent_file))

    @contextmanager
    def turn(self, priority: Priority) -> Iterator[None]:
        """One at a time, since a request that waited in the model server's own queue would look like a hung one."""
        turn = _Turn(priority)
        with ExitStack() as stack:
            with self._changed:
                self._turns.append(turn)
            stack.callback(self._end, turn)
            if priority < Priority.BACKGROUND and self.urgent_file:
                stack.enter_context(signalling(self.urgent_file))
            while not turn.has_begun:
                raise_if_stopped()
                with self._changed:
                    turn.has_begun = self._changed.wait_for(lambda: self._is_next(turn), CHECK_SECONDS)
            yield

    def in_background(self, call: Callable[[], Result]) -> Result:
        """The call is broken off for anything more urgent, and made again when that is over."""
        while True:
            with suppress(_Interrupted), self.turn(Priority.BACKGROUND), stopped_by(self._give_way):
                return call()

    def note(self, work: object, *, in_flight: bool) -> None:
        """For work that reaches the model from a worker."""
        with self._changed:
            (self._elsewhere.add if in_flight else self._elsewhere.discard)(work)
            self._changed.notify_all()

    def reserve(self, seconds: float, *, patience: float) -> bool:
        """Keep the model for a challenge. Return whether all that was in flight has ended."""
        with self._changed:
            self._reserved_until = time.monotonic() + patience + seconds
            return self._changed.wait_for(lambda: not self._elsewhere and not self._is_taken(), patience)

    def cancel_reservation(self) -> None:
        with self._changed:
            self._reserved_until = 0
            self._changed.notify_all()

    def _is_taken(self) -> bool:
        return any(turn.has_begun for turn in self._turns)

    def _is_next(self, turn: _Turn) -> bool:
        if turn.priority == Priority.CHALLENGE:
            return True  # Its clock is running.
        first = min(self._turns, key=lambda waiting: waiting.priority)
        return first is turn and not self._is_taken() and self.is_clear(turn.priority)

    def _end(self, turn: _Turn) -> None:
        with self._changed:
            self._turns.remove(turn)
            self._changed.notify_all()

    def _give_way(self) -> None:
        if not self.is_clear(Priority.BACKGROUND):
            raise _Interrupted
