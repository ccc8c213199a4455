"""Commands that keep running: the server and the worker, and the tokens for the former."""

import os
import signal
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail, shared
from stillhouse_cli.terminal import show, warn

SHORTEST_GOOD_TOKEN = 16
SWITCH_SECONDS = 0.0005


class ScopeName(StrEnum):
    owner = "owner"
    assistant = "assistant"
    adapter = "adapter"


@app.command()
def serve(
    port: Annotated[int | None, typer.Option(help="Default: 8765. 0 takes any free port.")] = None,
    all_interfaces: Annotated[bool, typer.Option("--all-interfaces", help="For a container. There is no TLS.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the API on loopback, and run the schedule. Other commands forward to it meanwhile."""
    from stillhouse.hosting.host import Host
    from stillhouse.store.home import Home
    from stillhouse.store.records import utc_now
    from stillhouse_api.server import LOOPBACK, listening

    # A request gives up the interpreter at each query, and a busy run would keep it for 5 ms each time.
    sys.setswitchinterval(SWITCH_SECONDS)
    host = Host(Home.locate(home, os.environ), os.environ, warn, utc_now, shared())
    interface = "0.0.0.0" if all_interfaces else LOOPBACK
    with expected_failures(), suppress(KeyboardInterrupt), listening(host, port, interface) as server:
        if 0 < len(os.environ.get("STILLHOUSE_TOKEN", "").strip()) < SHORTEST_GOOD_TOKEN:
            warn("STILLHOUSE_TOKEN is short enough to guess. Lengthen it, or unset it to use a generated one.")
        lines = [f"Serving {host.home.root} at {server.url}. `stillhouse token` prints your token. Ctrl-C stops."]
        if published := os.environ.get("STILLHOUSE_GREETING"):  # A container knows neither its port nor its commands.
            lines = [published]
        show({"url": server.url}, lines, as_json=as_json, indent=None)
        server.run()


@app.command()
def worker(
    health_file: Annotated[Path | None, typer.Option(help="Touched every few seconds while Redis answers.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run steps from the queue at REDIS_URL on the Ollama at OLLAMA_BASE_URL. It needs no home."""
    from stillhouse.store.settings import ModelSettings, with_environment
    from stillhouse_worker.worker import StepWorker

    if not (url := os.environ.get("REDIS_URL", "").strip()):
        fail("REDIS_URL is not set. Set it to the queue of the home that this worker is to serve.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # RQ would take Ctrl-C for a failed job, and go on.
    with expected_failures():
        StepWorker(url, with_environment(ModelSettings(), os.environ), warn, health_file).run()


@app.command()
def token(
    scope: Annotated[ScopeName, typer.Option(help="Whose token.")] = ScopeName.owner,
    renew: Annotated[bool, typer.Option("--renew", help="Replace it. The old one stops working at once.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a token for the API."""
    from stillhouse.store.access import tokens
    from stillhouse.store.home import Home

    if renew and scope is ScopeName.owner and os.environ.get("STILLHOUSE_TOKEN", "").strip():
        fail("STILLHOUSE_TOKEN sets the owner's token. Change or unset it, and restart the server.")
    with expected_failures():
        located = Home.locate(home, os.environ)
        located.check_state()
        value = tokens(located, os.environ, renew=scope.value if renew else None)[scope.value]
    show({"scope": scope, "token": value}, [value], as_json=as_json)
