"""Commands that serve a home over HTTP."""

import os
import sys
from contextlib import suppress
from enum import StrEnum
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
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
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the API on loopback, and run the schedule. Other commands forward to it meanwhile."""
    from stillhouse.hosting.host import Host
    from stillhouse.store.home import Home
    from stillhouse.store.records import utc_now
    from stillhouse_api.server import listening

    # A request gives up the interpreter at each query, and a busy run would keep it for 5 ms each time.
    sys.setswitchinterval(SWITCH_SECONDS)
    host = Host(Home.locate(home, os.environ), os.environ, warn, utc_now)
    with expected_failures(), suppress(KeyboardInterrupt), listening(host, port) as server:
        if 0 < len(os.environ.get("STILLHOUSE_TOKEN", "").strip()) < SHORTEST_GOOD_TOKEN:
            warn("STILLHOUSE_TOKEN is short enough to guess. Lengthen it, or unset it to use a generated one.")
        lines = [f"Serving {host.home.root} at {server.url}. `stillhouse token` prints your token. Ctrl-C stops."]
        show({"url": server.url}, lines, as_json=as_json, indent=None)
        server.run()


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
