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

_ERASABLE = (
    "Of an episode, import, pattern, answer, conversation, draft, proposal, revision, request, thought or insight; "
    "or the name of a rule, skill or recipe."
)


@app.command()
def erase(
    episodes: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help=_ERASABLE)] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Every episode that this author touched.")] = None,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove something for good, with all that came from it and repeats it. It previews first."""
    with opened(home) as agent:
        result = agent.erase(*episodes or (), author=author, apply=yes)
        show(result, _erasure_lines(result), as_json=as_json)
        if not (yes or as_json) and sys.stdin.isatty() and typer.confirm("Erase this? There is no undo.", err=True):
            result = agent.erase(*episodes or (), author=author, apply=True)
    if result.fresh_backup:
        warn(f"{result.fresh_backup} has replaced the backups that held it.")
    warn("Erased." if result.applied else "This was a preview, and nothing has changed. Add --yes to erase it.")


def _erasure_lines(result: "Erasure") -> Iterator[str]:
    yield from table({title: count_and_names(ids) for title, ids in result.going().items()})
    if result.same_words:
        alike = count_and_names(result.same_words)
        yield f"These have a passage that begins alike, and stay unless you name them too: {alike}"
    if result.character:
        yield "These files of the character repeat it:"
    for file in result.character:
        yield f"  {file.path} " + ("is removed" if file.is_removed else "goes back to its last version that does not")
    yield from dependent_lines(result.dependents, "it, and do not repeat its words")
    if result.files:
        yield "These files of yours remain, and are not taken in again unless you import them. Delete them yourself:"
    yield from (f"  {path}" for path in result.files)
    if result.backups:
        backups = count_and_names(result.backups)
        yield f"These backups hold it, and are deleted once a fresh one is made: {backups}"
    yield "Backups, exports and imported files that you keep elsewhere are not touched."
