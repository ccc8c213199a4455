"""Several homes that live side by side."""

from pathlib import Path
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail_on


@app.command()
def society(
    folder: Annotated[Path, typer.Argument(help="Its homes. A new one gets a scout, an analyst and a builder.")] = Path(
        "society"
    ),
    beats: Annotated[int | None, typer.Option(min=0, help="For each member. Default: until Ctrl-C.")] = None,
    every: Annotated[
        float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="The pause when all are idle.")
    ] = 30,
    watch: Annotated[bool, typer.Option("--watch", help="Only show the monitor, for members that `serve`.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let several homes live side by side on one model, under a live monitor. New ones take --home's models."""
    from stillhouse_cli.monitor import run_society

    with expected_failures():
        troubles = run_society(folder, home, beats, every, watch=watch, as_json=as_json)
    fail_on(troubles)
