"""`mcp`: serves an assistant over standard input and output. A server has the same tools at `/mcp`."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.homes import is_local, locate, server_for, some_server
from stillhouse_cli.terminal import warn

if TYPE_CHECKING:
    from stillhouse.store import Home
    from stillhouse_cli.connection import Connection


@app.command()
def mcp(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Give an MCP client contemplation and memory. With no server for the home, it hosts one while it runs."""
    from stillhouse.errors import HomeBusy

    try:
        from stillhouse_mcp.server import create_server
    except ModuleNotFoundError:
        fail("The MCP server is an extra. Install it with `pip install '.[mcp]'` in the checkout, or run `make setup`.")
    with expected_failures(), suppress(KeyboardInterrupt), ExitStack() as hosting:
        lock = Lock()
        # At once, so that the queue moves before the first call. A command that is writing will end soon enough.
        with suppress(HomeBusy), _as_assistant(home, hosting, lock):
            pass
        create_server(lambda: _as_assistant(home, hosting, lock)).run()


def over_http(home: "Home", url: str) -> Callable[..., Awaitable[None]]:
    from stillhouse_mcp.over_http import as_asgi
    from stillhouse_mcp.server import create_server

    return as_asgi(create_server(lambda: _connection(home, url)))


@contextmanager
def _as_assistant(home: Path | None, hosting: ExitStack, lock: Lock) -> Iterator["Connection"]:
    """For each call, since the server may be another client's, and may have gone with it."""
    from stillhouse.store import live_server

    if not is_local(home):
        with server_for(home) as server:
            assert server
            yield server.connection
        return
    located = locate(home)
    with lock:
        running = live_server(located)
        url = running.url if running else hosting.enter_context(some_server(home, "mcp")).url
    with _connection(located, url) as connection:
        yield connection


def _connection(home: "Home", url: str) -> "closing[Connection]":
    from stillhouse.store import Address, tokens
    from stillhouse_cli.connection import Connection

    return closing(Connection(Address(url=url, token=tokens(home, os.environ)["assistant"]), warn))
