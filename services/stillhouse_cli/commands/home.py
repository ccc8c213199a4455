"""Making a home, and something to try it on."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures
from stillhouse_cli.homes import locate
from stillhouse_cli.terminal import is_read_by_a_person, show, table, warn

SAMPLES = Path(__file__).parent.parent / "samples"

_NEXT_STEPS = {
    "assistant": {
        "stillhouse fetch": "gets the small models that check its answers",
        "stillhouse doctor": "checks Ollama and its models",
        "stillhouse import FOLDER --as-owner": "gives it your notes",
        "stillhouse samples": "writes some to try it on",
        "stillhouse console": "opens it in a browser",
    },
    "moltbook": {
        "stillhouse doctor": "checks Ollama and its models",
        "stillhouse register NAME": "makes its account",
        "stillhouse console": "opens it in a browser",
    },
}


@app.command()
def init(
    purpose: Annotated[Literal["assistant", "moltbook"] | None, typer.Option(help="What it is for.")] = None,
    template: Annotated[str | None, typer.Option(help="A character's name or folder. Default: contemplative.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a home: settings, prompts and a character. Files that exist are kept."""
    from stillhouse import Agent

    with expected_failures():
        is_said = purpose or template or os.environ.get("STILLHOUSE_TEMPLATE") or locate(home).manifest_file.exists()
        if not is_said and sys.stdin.isatty() and is_read_by_a_person(as_json):
            purpose, template = _asked()
        root = Agent.init(home, purpose=purpose, template=template, notify=warn)
    steps = table({f"  {command}": said for command, said in _NEXT_STEPS[purpose or "assistant"].items()})
    show({"home": root}, [f"The home is ready at {root}. Next:", *steps], as_json=as_json)


@app.command()
def samples(
    folder: Annotated[Path, typer.Argument(help="A new one.")] = Path("bakery"), as_json: JsonOption = False
) -> None:
    """Write an invented bakery's notes and cases, to try the agent on."""
    from stillhouse.store import new_folder

    with expected_failures(), new_folder(folder) as scratch:
        shutil.copytree(SAMPLES, scratch, dirs_exist_ok=True)
    lines = [
        f"A bakery's notes are in {folder}. For an answer with its source:",
        f"  stillhouse import {shlex.quote(str(folder / 'notes'))} --as-owner",
        '  stillhouse ask "When does the flour come?"',
        "For a proposal, from ten answers that the baker wants:",
        f"  stillhouse teach {shlex.quote(str(folder / 'cases.csv'))}",
        "  stillhouse corrections",
    ]
    show({"folder": folder}, lines, as_json=as_json)


def _asked() -> tuple[Literal["assistant", "moltbook"], str]:
    from stillhouse.persona import CHARACTER_FOR, PURPOSES, characters

    purpose = list(PURPOSES)[_chosen("What is it for?", list(PURPOSES.values()), 0)]
    described = characters()
    names = list(described)
    options = list(table(described))
    return purpose, names[_chosen("Which character?", options, names.index(CHARACTER_FOR[purpose]))]


def _chosen(question: str, options: list[str], usual: int) -> int:
    numbers = [str(number) for number in range(1, len(options) + 1)]
    warn("\n".join([question, *(f"{number:>3}  {option}" for number, option in zip(numbers, options, strict=True))]))
    while (typed := typer.prompt("Its number", default=numbers[usual], err=True).strip()) not in numbers:
        warn(f"Give a number from 1 to {len(numbers)}.")
    return numbers.index(typed)
