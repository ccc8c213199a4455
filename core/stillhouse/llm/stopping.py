"""How a wait for the model ends early. Whoever may want it to gives a check, and each wait makes all of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Thread
from typing import TypeVar

CHECK_SECONDS = 0.1

Check = Callable[[], None]
"""It raises if the work is to stop. It is called in the thread that gave it."""

Result = TypeVar("Result")

_checks: ContextVar[tuple[Check, ...]] = ContextVar("checks", default=())


@contextmanager
def stopped_by(check: Check) -> Iterator[None]:
    earlier = _checks.set((*_checks.get(), check))
    try:
        yield
    finally:
        _checks.reset(earlier)


def raise_if_stopped() -> None:
    for check in _checks.get():
        check()


def stoppably(work: Callable[[], Result]) -> Result:
    """Does the work in another thread, and leaves it behind if a check or Ctrl-C ends the wait."""
    results: list[Result] = []
    failures: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)

    raise_if_stopped()
    thread = Thread(target=attempt, name="model call", daemon=True)
    thread.start()
    thread.join(CHECK_SECONDS)
    while thread.is_alive():
        raise_if_stopped()
        thread.join(CHECK_SECONDS)
    if failures:
        raise failures[0]
    return results[0]
