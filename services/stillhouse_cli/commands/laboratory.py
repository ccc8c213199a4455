"""The laboratory. But for `meditate`, these commands work on folders of this machine, and do not forward."""

import json
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.homes import is_local, local_workspace, locate, server_for
from stillhouse_cli.terminal import progress_bar, quoted, show, table, warn

if TYPE_CHECKING:
    from stillhouse.laboratory import HomeComparison, MeditationReport, Utterance
    from stillhouse.workspace import Workspace

BARS = "▁▂▃▄▅▆▇█"
MOST_BARS = 50


@app.command()
def meditate(
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="Only the last days.")] = None,
    cycles: Annotated[int, typer.Option(min=1, max=1000, help="The most, if it does not settle.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Experimental: model the agent's own record, and say which habits paid off. It needs no model server."""
    from stillhouse.laboratory import meditate_on

    with expected_failures(), server_for(home) as server:
        if server:
            report = server.meditate(days, cycles)
        else:
            with local_workspace(home) as workspace:
                report = meditate_on(workspace, days, cycles)
    plot = locate(home).root / report.plot if is_local(home) else f"{report.plot}, in the server's home"
    show(report, _meditation_lines(report, plot), as_json=as_json)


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
        show(comparison, _comparison_lines(comparison), as_json=as_json)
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

    if not is_local(home):
        fail("This works on a folder, not through STILLHOUSE_URL. Give --home, or run it where the server is.")
    with expected_failures(), local_workspace(home) as workspace:
        yield workspace


@contextmanager
def _opened(roots: Sequence[Path]) -> Iterator[list["Workspace"]]:
    from stillhouse import laboratory
    from stillhouse.opening import open_workspace
    from stillhouse.store import utc_now

    with expected_failures(), ExitStack() as stack:
        homes = [laboratory.locate(root, os.environ) for root in roots]
        yield [stack.enter_context(closing(open_workspace(home, os.environ, warn, utc_now))) for home in homes]


def _meditation_lines(report: "MeditationReport", plot: Path | str) -> Iterator[str]:
    yield f"Experimental. From {report.deeds:,} deeds it estimated {len(report.phases)} hidden phase(s)."
    yield f"It {'settled' if report.settled else 'had not settled'} after {len(report.cycles) - 1} cycle(s).\n"
    plots = {
        "Entropy, in bits": _bars([cycle.entropy for cycle in report.cycles], math.log2(max(len(report.phases), 2)))
    }
    for number, phase in enumerate(report.phases):
        plots[f"Belief: {phase.name}"] = _bars([cycle.beliefs[number] for cycle in report.cycles], 1)
    yield from (*table(plots), "")
    yield from table(
        {
            habit.name.capitalize(): f"{habit.deeds:>5,} deeds, {habit.well_received:>4.0%} well received, "
            + ("kept" if habit.pruned_in_cycle is None else f"pruned in cycle {habit.pruned_in_cycle}")
            for habit in report.habits
        }
    )
    yield from ("", *report.findings, f"\nNothing in the agent has changed. The plot is {plot}")


def _comparison_lines(comparison: "HomeComparison") -> Iterator[str]:
    rows = {"Divergence, from 0 to 1": "".join(f"{measure:>12}" for measure in comparison.pairs[0].divergence)}
    for pair in comparison.pairs:
        values = "".join(f"{'-' if value is None else f'{value:.2f}':>12}" for value in pair.divergence.values())
        rows[f"{pair.first} and {pair.second}{' (control)' if pair.is_control else ''}"] = values
    yield from (*table(rows), "", *comparison.findings)
    for home in comparison.homes:
        yield f"\n{home.name}: {home.model}, {home.episodes:,} episode(s), {len(home.patterns):,} distilled pattern(s)"
        for item in (*home.skills, *home.amendments):
            yield f"  {item.title} ({item.status}{', from the transcript' if item.from_transcript else ''})"
        distinctive = comparison.distinctive[home.name]
        if distinctive:
            yield from ("  Patterns that the others lack", *quoted("\n".join(distinctive), "  "))
    for number, question in enumerate(comparison.questions):
        yield f"\n{question}"
        for home in (home for home in comparison.homes if home.answers):
            yield from (f"  {home.name}", *quoted(home.answers[number], "  "))


def _bars(values: Sequence[float], top: float) -> str:
    shown = values[:: math.ceil(len(values) / MOST_BARS)]
    bars = "".join(BARS[min(int(value / top * len(BARS)), len(BARS) - 1)] for value in shown)
    return f"{values[0]:.2f} {bars} {values[-1]:.2f}"
