"""`mcp`: serves an assistant over standard input and output. A server has the same tools at `/mcp`."""

import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures
from stillhouse_cli.homes import is_local, locate, server_for, some_server
from stillhouse_cli.terminal import warn

if TYPE_CHECKING:
    from stillhouse.store import Holder
    from stillhouse_cli.connection import Connection


@app.command()
def mcp(
    with_private: Annotated[bool, typer.Option("--with-private", help="Let the client see what is private.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give an MCP client contemplation and memory. With no server for the home, it hosts one while it runs."""
    from stillhouse.errors import HomeBusy, from_the_extra

    with expected_failures(), from_the_extra("mcp"):
        from stillhouse_mcp.server import create_server
    with expected_failures(), suppress(KeyboardInterrupt), ExitStack() as hosting:
        holder: Holder = "assistant_with_private" if with_private else "assistant"
        connect = partial(_as_assistant, home, holder, hosting, Lock())
        # At once, so that the queue moves before the first call. A command that is writing will end soon enough.
        with suppress(HomeBusy), connect():
            pass
        create_server(connect).run()


def over_http(url: str) -> Callable[..., Awaitable[None]]:
    from stillhouse_mcp.over_http import as_asgi, callers_token
    from stillhouse_mcp.server import create_server

    return as_asgi(create_server(lambda: _connection(url, callers_token.get())))


@contextmanager
def _as_assistant(home: Path | None, holder: "Holder", hosting: ExitStack, lock: Lock) -> Iterator["Connection"]:
    """For each call, since the server may be another client's, and may have gone with it."""
    from stillhouse.store import live_server, token_for

    if not is_local(home):
        with server_for(home) as server:
            assert server
            yield server.connection
        return
    located = locate(home)
    with lock:
        running = live_server(located)
        url = running.url if running else hosting.enter_context(some_server(home, "mcp")).url
    with _connection(url, token_for(located, os.environ, holder)) as connection:
        yield connection


def _connection(url: str, token: str) -> "closing[Connection]":
    from stillhouse.store import Address
    from stillhouse_cli.connection import Connection

    return closing(Connection(Address(url=url, token=token), warn))
