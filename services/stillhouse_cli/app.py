"""What every command shares: its options, and how it opens a home and reports a failure."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from stillhouse.opening import open_workspace
from stillhouse_cli.terminal import warn

if TYPE_CHECKING:
    from stillhouse import Agent
    from stillhouse.workspace import Shared
    from stillhouse_cli.remote import RemoteAgent

app = typer.Typer(
    help="An agent that distills its own experience on a local model, and changes only with your approval.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="The home. Default: STILLHOUSE_HOME, or ~/.stillhouse.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Apply it without asking.")]

# For commands that take free text, which may begin with a dash.
FREE_TEXT = {"ignore_unknown_options": True}


def fail(message: str, code: int = 1) -> NoReturn:
    warn(message)
    raise typer.Exit(code)


@contextmanager
def expected_failures() -> Iterator[None]:
    from stillhouse import StillhouseError

    try:
        yield
    except StillhouseError as error:
        fail(str(error))
    except BrokenPipeError:
        raise  # The reader has gone, as `head` does. The framework exits quietly.
    except OSError as error:
        fail(f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        fail("Interrupted. What was finished is kept; run the command again to go on.", 130)


@contextmanager
def opened(home: Path | None) -> Iterator["Agent | RemoteAgent"]:
    with expected_failures(), reach(home) as agent:
        yield agent


@contextmanager
def reach(home: Path | None, overrides: Mapping[str, str] | None = None) -> Iterator["Agent | RemoteAgent"]:
    from stillhouse import Agent
    from stillhouse.store import Home, utc_now

    environment = {**os.environ, **(overrides or {})}
    with server_for(home, environment) as server:
        if server:
            yield server
        else:
            with Agent(open_workspace(Home.locate(home, environment), environment, warn, utc_now, shared())) as agent:
                yield agent


def is_local(home: Path | None) -> bool:
    """Whether the command is about a home on this machine, and not about the server at STILLHOUSE_URL."""
    return home is not None or not os.environ.get("STILLHOUSE_URL", "").strip()


def shared() -> "Shared":
    from stillhouse.workspace import Shared

    url = os.environ.get("REDIS_URL", "").strip()
    if not url:
        return Shared()
    from stillhouse_worker.dispatcher import RedisWorkers

    with expected_failures():
        return Shared(RedisWorkers(url))


@contextmanager
def server_for(home: Path | None, environment: Mapping[str, str] = os.environ) -> Iterator["RemoteAgent | None"]:
    """The one at STILLHOUSE_URL unless --home is given, or else the one that holds the home."""
    from stillhouse.store import Address, Home, live_server

    address: Address | None
    if home is None and (url := os.environ.get("STILLHOUSE_URL", "").strip()):
        address = Address(url=url, token=os.environ.get("STILLHOUSE_TOKEN", "").strip())
        local = live_server(Home.locate(None, os.environ))
        if local and local.url == url.rstrip("/") and not address.token:
            address = local
        elif not address.token:
            fail("STILLHOUSE_URL is set and STILLHOUSE_TOKEN is not. Set it to what `stillhouse token` prints there.")
    elif (address := live_server(Home.locate(home, environment))) is None:
        yield None
        return
    from stillhouse_cli.connection import Connection
    from stillhouse_cli.remote import RemoteAgent

    with closing(Connection(address, warn)) as connection:
        yield RemoteAgent(connection, warn)
