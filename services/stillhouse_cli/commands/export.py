"""Writing a home out as plain files."""

from pathlib import Path
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, show, table


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new folder.")] = Path("stillhouse-export"),
    research: Annotated[
        bool, typer.Option("--research", help="Only the public character, its history and public patterns.")
    ] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write what the home holds as JSON Lines and Markdown."""
    with opened(home) as agent:
        made = agent.export(folder, research=research)
    advice = "It holds outsiders' raw text. --research makes one to share."
    if research:
        advice = f"Withheld: {listed(made.withheld)}."
    counts = table({f"  {name}": f"{count:,}" for name, count in made.records.items()})
    show(made, [f"Exported to {folder}:", *counts, advice], as_json=as_json)
