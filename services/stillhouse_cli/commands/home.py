"""Making a home."""

from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures
from stillhouse_cli.terminal import show, warn


@app.command()
def init(
    template: Annotated[str | None, typer.Option(help="A character's name or folder. Default: contemplative.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a home: settings, prompts and a character. Files that exist are kept."""
    from stillhouse import Agent

    with expected_failures():
        root = Agent.init(home, template=template, notify=warn)
    lines = [
        f"The home is ready at {root}.",
        "Next: `stillhouse doctor` checks the models, and `stillhouse import FOLDER --as-owner` gives it your notes.",
    ]
    show({"home": root}, lines, as_json=as_json)
