"""Overruling what was learned, and what was set aside as noise."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, YesOption, app, fail
from stillhouse_cli.commands.search import pattern_lines
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import quoted, show, warn

if TYPE_CHECKING:
    from stillhouse.persona import Dependent
    from stillhouse.trust import Doubt, RevocationReport

NOISE_LINES = 50


PatternId = Annotated[str, typer.Argument(metavar="ID", help="A pattern's id, from `stillhouse search`.")]


@app.command()
def vouch(pattern_id: PatternId, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Give a pattern your own trust."""
    with opened(home) as agent:
        pattern = agent.vouch(pattern_id)
    show(pattern, pattern_lines(pattern), as_json=as_json)


@app.command()
def retract(pattern_id: PatternId, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Take a pattern out of use. Its history stays."""
    with opened(home) as agent:
        pattern = agent.retract(pattern_id)
    show(pattern, pattern_lines(pattern), as_json=as_json)


@app.command()
def reinstate(pattern_id: PatternId, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Undo a vouch or a retraction, or bring back an archived, closed or merged pattern."""
    with opened(home) as agent:
        pattern = agent.reinstate(pattern_id)
    show(pattern, pattern_lines(pattern), as_json=as_json)
    if pattern.state == "withdrawn":
        fail("It stays withdrawn while one of its authors is revoked. Vouch for it, or undo the revocation.")


@app.command()
def revoke(
    author: Annotated[str, typer.Argument(help="A name, as `stillhouse why` shows it.")],
    undo: Annotated[bool, typer.Option("--undo", help="Reverse an earlier revocation.")] = False,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Withdraw what came from calls that saw an author, and ignore that author. It previews first."""
    with opened(home) as agent:
        result = agent.revoke(author, undo=undo, apply=yes)
        show(result, _revocation_lines(result), as_json=as_json)
        if not yes and not as_json and sys.stdin.isatty() and typer.confirm("Apply this?", err=True):
            result = agent.revoke(author, undo=undo, apply=True)
    warn("Applied." if result.applied else "This was a preview, and nothing has changed. Add --yes to apply it.")


@app.command()
def noise(
    admit: Annotated[str | None, typer.Option(metavar="ID", help="Let this episode through, for good.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the episodes that the noise gate has set aside."""
    with opened(home) as agent:
        if admit:
            agent.admit(admit)
            warn(f"The next `stillhouse distill` reads {admit}.")
        pile = agent.noise()
        total = agent.status().episodes
    lines = [f"{item.id}  {item.at:%Y-%m-%d %H:%M}  score {item.noise_score:.1f}" for item in pile[:NOISE_LINES]]
    lines.append(f"{len(pile):,} of {total:,} episodes are set aside. `stillhouse why ID --raw` shows one.")
    show(pile, lines, as_json=as_json)


def _revocation_lines(result: "RevocationReport") -> Iterator[str]:
    groups = {
        "Withdrawn": result.withdrawn,
        "Live again": result.reopened,
        "Changed in support, trust or state": result.also_changed,
        "Kept, because you vouched for them": result.kept,
    }
    yield f"Author: {result.author}"
    for title, patterns in groups.items():
        yield f"{title}: {len(patterns)}"
        yield from (f"  {pattern.id}  {' '.join(pattern.text.split())}" for pattern in patterns)
    yield f"Episodes to read again: {result.requeued_episodes}. Episodes ignored: {result.ignored_episodes}."
    if result.stale_proposals:
        yield f"Proposals that go stale: {', '.join(result.stale_proposals)}"
    yield from dependent_lines(result.dependents, "this author's calls")


def dependent_lines(dependents: "list[Dependent]", origin: str) -> Iterator[str]:
    if dependents:
        yield f"These came from {origin}. They stay in the character until you change them:"
    for item in dependents:
        yield f"  {item.path}" + (f"  (`stillhouse rollback {item.revision}`)" if item.revision else "")


def doubt_lines(doubt: "Doubt") -> Iterator[str]:
    yield "Two of your notes may contradict each other, and both are in use:"
    for note in (doubt.earlier, doubt.later):
        yield from quoted(note.text, f"  {note.id} ")
    yield f"  `stillhouse retract ID` drops one. `stillhouse vouch {doubt.earlier.id}` keeps both."
