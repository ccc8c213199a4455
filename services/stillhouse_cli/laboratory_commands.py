"""The laboratory. These commands work on folders of this machine, and do not forward to a server."""

import json
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse.opening import open_workspace
from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail, is_local
from stillhouse_cli.laboratory_lines import comparison_lines, meditation_lines
from stillhouse_cli.terminal import progress_bar, quoted, show, warn

if TYPE_CHECKING:
    from stillhouse.laboratory import Utterance
    from stillhouse.workspace import Workspace


@app.command()
def meditate(
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="Only the last days.")] = None,
    cycles: Annotated[int, typer.Option(min=1, max=1000, help="The most, if it does not settle.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Experimental: model the agent's own record, and say which habits paid off. It needs no model server."""
    from stillhouse.laboratory import meditate_on

    with _the_home(home) as workspace:
        report = meditate_on(workspace, workspace.clock() - timedelta(days=days) if days else None, cycles)
    show(report, meditation_lines(report, workspace.home.root), as_json=as_json)


@app.command()
def fork(
    target: Annotated[Path, typer.Argument(metavar="NEW_HOME", help="A folder that does not exist yet.")],
    template: Annotated[str | None, typer.Option(help="A character's name or folder. Default: this home's.")] = None,
    model: Annotated[str | None, typer.Option(help="Another chat model.")] = None,
    prompts: Annotated[Path | None, typer.Option(metavar="DIR", help="Prompts to use instead.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a laboratory with this home's episodes, and perhaps another character, model or prompts."""
    from stillhouse import laboratory

    with _the_home(home) as source:
        made = laboratory.fork(source, target, template, model, prompts)
    lines = [f"{made.home} is a laboratory with {made.episodes:,} episode(s). It can have no adapter."]
    show(made, [*lines, f"Next: `stillhouse cycle --home {shlex.quote(str(target))}`."], as_json=as_json)


@app.command()
def dialogue(
    first: Annotated[Path, typer.Argument(metavar="HOME_A", help="It speaks first.")],
    second: Annotated[Path, typer.Argument(metavar="HOME_B")],
    seed: Annotated[str, typer.Option(help="What they begin with.")],
    turns: Annotated[int, typer.Option(help="How often each speaks.")] = 5,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a transcript that `import` reads.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let two homes talk. Each logs the talk, and can distill it."""
    from stillhouse.laboratory import talk
    from stillhouse.store import write_atomically
    from stillhouse.text import clean_input

    def hear(line: "Utterance") -> None:
        if not as_json:
            show(line, [line.speaker, *quoted(line.text, "  "), ""], as_json=False)

    save = save and _writable(save)
    with _opened([first, second]) as (one, other):
        held = talk(one, other, clean_input(seed, "seed"), turns, hear)
        if save and held.lines:
            said = [("seed", held.seed), *((line.speaker, line.text) for line in held.lines)]
            records = ({"author": author, "text": text} for author, text in said)
            write_atomically(save, "".join(json.dumps(record) + "\n" for record in records))
    show(held, [], as_json=as_json)
    if held.failure:
        fail(held.failure)


@app.command()
def compare(
    homes: Annotated[list[Path], typer.Argument(metavar="HOME...", help="Two or more.")],
    question: Annotated[list[str] | None, typer.Option(help="To put to each, instead of the usual three.")] = None,
    no_questions: Annotated[bool, typer.Option("--no-questions", help="Ask them nothing.")] = False,
    transcript: Annotated[Path | None, typer.Option(metavar="FILE", help="Each first learns from this.")] = None,
    page: Annotated[Path, typer.Option(metavar="FILE", help="Where the page goes.")] = Path("comparison.html"),
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report how homes have diverged in patterns, skills, amendments and answers."""
    from stillhouse import laboratory
    from stillhouse.store import write_atomically
    from stillhouse.text import clean_input
    from stillhouse_api.console.rendering import render

    page = _writable(page)
    with _opened(homes) as workspaces:
        questions = (
            [] if no_questions else [clean_input(text, "question") for text in question or laboratory.usual_questions()]
        )
        with progress_bar() as progress:
            comparison = laboratory.compare(workspaces, questions, transcript, progress)
        show(comparison, comparison_lines(comparison), as_json=as_json)
        write_atomically(page, render("comparison", comparison=comparison))
    warn(f"The page is {page}.")


def _writable(path: Path) -> Path:
    """Before the work, which may take an hour."""
    from stillhouse.store import expanded

    path = expanded(path)
    if path.is_dir() or not path.parent.is_dir():
        fail(f"{path} cannot be written. Name a file in a folder that exists.")
    return path


@contextmanager
def _the_home(home: Path | None) -> Iterator["Workspace"]:
    """For a command that only reads it, and so can run beside its server."""
    from stillhouse_cli.embedded import briefly

    if not is_local(home):
        fail("This works on a folder, not through STILLHOUSE_URL. Give --home, or run it where the server is.")
    with expected_failures(), briefly(home) as workspace:
        yield workspace


@contextmanager
def _opened(roots: Sequence[Path]) -> Iterator[list["Workspace"]]:
    from stillhouse.laboratory import locate
    from stillhouse.store import utc_now

    with expected_failures(), ExitStack() as stack:
        homes = [locate(root, os.environ) for root in roots]
        yield [stack.enter_context(closing(open_workspace(home, os.environ, warn, utc_now))) for home in homes]
