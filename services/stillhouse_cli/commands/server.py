"""Commands that keep running: the server and the worker, and the ways in to the former."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.commands.mcp import over_http
from stillhouse_cli.homes import locate, server_for, shared
from stillhouse_cli.terminal import show, warn

if TYPE_CHECKING:
    from stillhouse_api.server import Listening


SHORTEST_GOOD_TOKEN = 16
SWITCH_SECONDS = 0.0005

PortOption = Annotated[int | None, typer.Option(help="Default: 8765. 0 takes any free port.")]


class ScopeName(StrEnum):
    owner = "owner"
    assistant = "assistant"
    adapter = "adapter"
    chat = "chat"


@app.command()
def serve(
    port: PortOption = None,
    all_interfaces: Annotated[bool, typer.Option("--all-interfaces", help="For a container. There is no TLS.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the console and the API on loopback, and run the schedule. Other commands forward to it meanwhile."""
    with _serving(home, port, all_interfaces) as server:
        greeting = (
            f"Stillhouse is at {server.url}. `stillhouse console` signs you in; `stillhouse token` is for the API."
        )
        # A container knows neither its port nor its commands.
        show({"url": server.url}, [os.environ.get("STILLHOUSE_GREETING") or greeting], as_json=as_json, indent=None)
        server.run()


@app.command()
def console(port: PortOption = None, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Print a link that signs you in to the console. If no server holds the home, serve it until Ctrl-C."""

    def print_link(link: str) -> None:
        warn("Open this link within ten minutes. It works once.")
        show({"url": link}, [link], as_json=as_json, indent=None)

    with expected_failures(), server_for(home) as running:
        if running:
            print_link((os.environ.get("STILLHOUSE_PUBLISHED_URL") or running.url) + running.sign_in_link())
            return
    with _serving(home, port) as server:
        print_link(server.url + server.sign_in_link())
        server.run()


@contextmanager
def _serving(home: Path | None, port: int | None, all_interfaces: bool = False) -> Iterator["Listening"]:
    from stillhouse.hosting import Host
    from stillhouse.store import utc_now
    from stillhouse_api.server import LOOPBACK, listening

    # A request gives up the interpreter at each query, and a busy run would keep it for 5 ms each time.
    sys.setswitchinterval(SWITCH_SECONDS)
    host = Host(locate(home), os.environ, warn, utc_now, shared())
    interface = "0.0.0.0" if all_interfaces else LOOPBACK
    with expected_failures(), suppress(KeyboardInterrupt), listening(host, port, interface, over_http) as server:
        if 0 < len(os.environ.get("STILLHOUSE_TOKEN", "").strip()) < SHORTEST_GOOD_TOKEN:
            warn("STILLHOUSE_TOKEN is short enough to guess. Lengthen it, or unset it to use a generated one.")
        warn(f"Serving {host.home.root}. Ctrl-C stops.")
        yield server


@app.command()
def worker(
    health_file: Annotated[Path | None, typer.Option(help="Touched every few seconds while Redis answers.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run steps from the queue at REDIS_URL on the Ollama at OLLAMA_BASE_URL. It needs no home."""
    from stillhouse.errors import from_the_extra
    from stillhouse.store import ModelSettings, with_environment

    with expected_failures(), from_the_extra("workers"):
        from stillhouse_worker.worker import StepWorker

    url = os.environ.get("REDIS_URL", "").strip()
    if not url:
        fail("REDIS_URL is not set. Set it to the queue of the home that this worker is to serve.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # RQ would take Ctrl-C for a failed job, and go on.
    with expected_failures():
        StepWorker(url, with_environment(ModelSettings(), os.environ), warn, health_file).run()


@app.command()
def token(
    scope: Annotated[ScopeName, typer.Option(help="Whose token.")] = ScopeName.owner,
    renew: Annotated[bool, typer.Option("--renew", help="Replace it. The old one stops working at once.")] = False,
    with_private: Annotated[
        bool, typer.Option("--with-private", help="A second assistant's token, which also sees what is private.")
    ] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a token for the API."""
    from stillhouse.store import Holder, token_for

    if with_private and scope is not ScopeName.assistant:
        fail("--with-private is for an assistant's token. Add --scope assistant.", 2)
    holder: Holder = "assistant_with_private" if with_private else scope.value
    if renew and scope is ScopeName.owner and os.environ.get("STILLHOUSE_TOKEN", "").strip():
        fail("STILLHOUSE_TOKEN sets the owner's token. Change or unset it, and restart the server.")
    with expected_failures():
        located = locate(home)
        located.check_state()
        value = token_for(located, os.environ, holder, renew=renew)
    show({"scope": scope, "token": value}, [value], as_json=as_json)
