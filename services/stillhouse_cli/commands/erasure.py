"""Removing episodes for good."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, YesOption, app
from stillhouse_cli.commands.trust import dependent_lines
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import count_and_names, show, table, warn

if TYPE_CHECKING:
    from stillhouse.erasure import Erasure


@app.command()
def erase(
    episodes: Annotated[list[str] | None, typer.Argument(metavar="[EPISODE]...", help="Or an import's id.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Every episode that this author touched.")] = None,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove episodes for good, with the text, vectors and journals that came from them. It previews first."""
    with opened(home) as agent:
        result = agent.erase(*episodes or (), author=author, apply=yes)
        show(result, _erasure_lines(result), as_json=as_json)
        if not (yes or as_json) and sys.stdin.isatty() and typer.confirm("Erase this? There is no undo.", err=True):
            result = agent.erase(*episodes or (), author=author, apply=True)
    warn("Erased." if result.applied else "This was a preview, and nothing has changed. Add --yes to erase it.")


def _erasure_lines(result: "Erasure") -> Iterator[str]:
    going = {
        "Episodes": result.episodes,
        "Patterns": result.patterns,
        "Answers and drafts": result.answers,
        "Proposals": result.proposals,
        "Insights": result.insights,
        "Journals of runs": result.runs,
    }
    yield from table({title: count_and_names(ids) for title, ids in going.items()})
    if result.same_words:
        alike = count_and_names(result.same_words)
        yield f"These have a passage that begins alike, and stay unless you name them too: {alike}"
    yield from dependent_lines(result.dependents, "these episodes")
    if result.backups:
        backups = count_and_names(result.backups)
        yield f"The backups still hold it all, until they are rotated out or you delete them: {backups}"
