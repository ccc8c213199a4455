"""Expected failures. Each message names the cause and the fix.

StillhouseError
├── BadInput            a file, setting, prompt or argument needs mending
│   ├── NotFound        nothing has that id or name
│   └── Conflict        it was decided or changed in the meantime
├── Cancelled           the owner, the caller or a shutdown stopped the work
├── HomeBusy            another process is writing
├── DamagedState        the stored state cannot be trusted or written
├── EmbedderChanged     stored vectors belong to another embedder
├── IndexUnavailable    Qdrant cannot serve, so the exact scan does
├── ModelUnavailable    no call can succeed for now, so work stops
└── CallFailed          this call failed, and another may succeed
    └── TooLong         the request or its reply did not fit, so split it
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError

FAULT = "Stillhouse has a fault. The server's log has the details; please report it."
"""What the owner is told of a failure that is none of these."""

Notify = Callable[[str], None]
"""Tells the owner of something that did not stop the work."""


def unheard(notice: str) -> None:
    """For work that has nobody to tell."""


class StillhouseError(Exception):
    """The base of every failure that Stillhouse expects."""


class BadInput(StillhouseError):
    pass


class NotFound(BadInput):
    pass


class Conflict(BadInput):
    pass


class Cancelled(StillhouseError):
    pass


class HomeBusy(StillhouseError):
    pass


class DamagedState(StillhouseError):
    pass


class EmbedderChanged(StillhouseError):
    def __init__(self, how: str) -> None:
        super().__init__(
            f"The embedder is not the one that made the stored vectors: {how}. "
            "Run `stillhouse reindex` to embed the patterns again, or go back to the old embedder."
        )


class IndexUnavailable(StillhouseError):
    pass


class ModelUnavailable(StillhouseError):
    pass


class CallFailed(StillhouseError):
    pass


class TooLong(CallFailed):
    pass


def first_problem(error: Exception) -> str:
    """Name the field and what is wrong with it. The value is left out, since it may be an outsider's text."""
    if not isinstance(error, ValidationError):
        return str(error)
    problem = error.errors()[0]
    field = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{field}: {message}" if field else message


@contextmanager
def from_the_extra(name: str) -> Iterator[None]:
    """Around the import of what a plain install leaves out."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise BadInput(
            f"This needs the package {error.name}. Install Stillhouse again, as `stillhouse[{name}] @ WHEEL_OR_URL`."
        ) from error
