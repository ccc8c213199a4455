"""How prose reaches someone while the model writes it. Like a stop, it passes by the journal and the steps."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str], None]
"""It is given all of the text so far, each time that grows, and perhaps in another thread."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def heard_by(listener: Listener | None) -> Iterator[None]:
    earlier = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(earlier)


def current_listener() -> Listener | None:
    return _listener.get()
