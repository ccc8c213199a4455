"""How a command reaches a home: through the server that holds it, or by opening it here."""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from stillhouse_cli.app import expected_failures, fail
from stillhouse_cli.terminal import warn

if TYPE_CHECKING:
    from stillhouse import Agent
    from stillhouse.store import Address, Home
    from stillhouse.workspace import Shared, Workspace
    from stillhouse_cli.remote import RemoteAgent
    from stillhouse_moltbook.folder import Folder


@contextmanager
def opened(home: Path | None) -> Iterator["Agent"]:
    """What most commands use. An expected failure in the block ends the command with its message."""
    with expected_failures(), agent_for(home) as agent:
        yield agent


@contextmanager
def agent_for(home: Path | None, overrides: Mapping[str, str] | None = None) -> Iterator["Agent"]:
    """For a caller that goes on after a failure."""
    from stillhouse import Agent
    from stillhouse.opening import open_workspace
    from stillhouse.store import utc_now

    environment = {**os.environ, **(overrides or {})}
    with server_for(home, environment) as server:
        if server:
            yield server
        else:
            with Agent(open_workspace(locate(home, environment), environment, warn, utc_now, shared())) as agent:
                yield agent


@contextmanager
def server_for(home: Path | None, environment: Mapping[str, str] = os.environ) -> Iterator["RemoteAgent | None"]:
    """The one at STILLHOUSE_URL unless --home is given, or else the one that holds the home."""
    from stillhouse.store import live_server

    address = live_server(locate(home, environment)) if is_local(home) else _named_server()
    if address is None:
        yield None
        return
    from stillhouse_cli.connection import Connection
    from stillhouse_cli.remote import RemoteAgent

    with RemoteAgent(Connection(address, warn), warn) as server:
        yield server


@contextmanager
def some_server(home: Path | None, command: str) -> Iterator["RemoteAgent"]:
    """The home's server, or one that lasts as long as the block. Other commands forward to it meanwhile."""
    from stillhouse.hosting import Host
    from stillhouse.store import live_server, utc_now
    from stillhouse_api.server import listening

    located = locate(home)
    with ExitStack() as stack:
        if is_local(home) and not live_server(located):
            hosted = stack.enter_context(listening(Host(located, os.environ, warn, utc_now, shared(), command), 0))
            thread = Thread(target=hosted.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(hosted.stop)
        server = stack.enter_context(server_for(home))
        assert server
        yield server


def local_workspace(home: Path | None) -> "closing[Workspace]":
    """For work that `Agent` has no method for. It is opened here even if a server holds the home."""
    from stillhouse.opening import open_workspace
    from stillhouse.store import utc_now

    return closing(open_workspace(locate(home), os.environ, warn, utc_now))


def locate(home: Path | None, environment: Mapping[str, str] = os.environ) -> "Home":
    from stillhouse.store import Home

    return Home.locate(home, environment)


def is_local(home: Path | None) -> bool:
    """Whether the command is about a home on this machine, and not about the server at STILLHOUSE_URL."""
    return home is not None or not os.environ.get("STILLHOUSE_URL", "").strip()


def adapter_folder(home: Path | None) -> "Folder":
    from stillhouse_moltbook.folder import Folder

    located = locate(home)
    located.check_state()
    return Folder(located.state / "moltbook")


def shared() -> "Shared":
    from stillhouse.errors import from_the_extra
    from stillhouse.workspace import Shared

    url = os.environ.get("REDIS_URL", "").strip()
    if not url:
        return Shared()
    with expected_failures(), from_the_extra("workers"):
        from stillhouse_worker.dispatcher import RedisWorkers

        return Shared(RedisWorkers(url))


def _named_server() -> "Address":
    from stillhouse.store import Address, live_server

    url = os.environ["STILLHOUSE_URL"].strip()
    token = os.environ.get("STILLHOUSE_TOKEN", "").strip()
    local = live_server(locate(None))
    if token:
        return Address(url=url, token=token)
    if local is None or local.url != url.rstrip("/"):
        fail("STILLHOUSE_URL is set and STILLHOUSE_TOKEN is not. Set it to what `stillhouse token` prints there.")
    return local
