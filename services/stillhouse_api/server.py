"""Holds a home and listens, by default on loopback. The socket here only ever accepts."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import uvicorn
from starlette.types import ASGIApp

from stillhouse.errors import BadInput
from stillhouse.hosting import Host, Runner
from stillhouse.store import Address, announced, load_settings, new_token
from stillhouse_api.app import create_app
from stillhouse_api.console.signing_in import one_time_link

LOOPBACK = "127.0.0.1"
SHUTDOWN_SECONDS = 5
REQUEST_HEAD_BYTES = 1_000_000  # The longest query, percent-encoded.


@dataclass
class Listening:
    url: str
    run: Callable[[], None]
    """Answers requests until a signal comes, or `stop` is called."""
    stop: Callable[[], None]
    sign_in_link: Callable[[], str]


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, host: Host) -> None:
        super().__init__(config)
        self._host = host

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._host.stopping.set()  # First, since it waits for the requests in hand.
        await super().shutdown(sockets)


@contextmanager
def listening(
    host: Host, port: int | None, interface: str = LOOPBACK, mcp_at: Callable[[str], ASGIApp] | None = None
) -> Iterator[Listening]:
    """`mcp_at` gives the MCP server whose tools call the API at an address."""
    with host.holding():
        settings = load_settings(host.home.settings_file, host.environment).server
        allowed_hosts = (
            *settings.allowed_hosts,
            *host.environment.get("STILLHOUSE_ALLOWED_HOSTS", "").replace(",", " ").split(),
        )
        with _listener(interface, settings.port if port is None else port) as listener:
            address = Address(url=f"http://{LOOPBACK}:{listener.getsockname()[1]}", token=new_token("owner"))
            load_mcp = partial(mcp_at, address.url) if mcp_at else None
            app = create_app(host, allowed_hosts, address.token, settings.requests_per_second, load_mcp)
            config = uvicorn.Config(
                app,
                http="h11",
                ws="none",
                lifespan="off",
                log_level="warning",
                access_log=False,  # A query holds the owner's words.
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
                h11_max_incomplete_event_size=REQUEST_HEAD_BYTES,
            )
            server = _Server(config, host)

            def stop() -> None:
                server.should_exit = True

            with announced(host.home, address), Runner(host).running():
                yield Listening(
                    address.url, lambda: server.run([listener]), stop, lambda: one_time_link(app.state.console)
                )


def _listener(interface: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((interface, port))
    except (OSError, OverflowError) as error:
        raise BadInput(f"Port {port} cannot be used ({error}). Choose another with --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply waits 40 ms for an acknowledgement.
    return listener
