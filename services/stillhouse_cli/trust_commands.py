"""Commands with which the owner traces a pattern, and overrules what was learned."""

import sys
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, YesOption, app, fail, opened
from stillhouse_cli.lines import lineage_lines, pattern_lines, revocation_lines
from stillhouse_cli.terminal import show, warn

PatternId = Annotated[str, typer.Argument(metavar="ID", help="A pattern's id, from `stillhouse search`.")]


@app.command()
def why(
    item: Annotated[str, typer.Argument(metavar="ID", help="Any id, or a skill's or rule's name.")],
    raw: Annotated[bool, typer.Option("--raw", help="Show the episodes' text. Outsiders wrote it.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Trace a pattern, proposal, skill, answer or draft down to its episodes and authors."""
    with opened(home) as agent:
        trace = agent.why(item, raw=raw)
    show(trace, lineage_lines(trace), as_json=as_json)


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
        show(result, revocation_lines(result), as_json=as_json)
        if not yes and not as_json and sys.stdin.isatty() and typer.confirm("Apply this?", err=True):
            result = agent.revoke(author, undo=undo, apply=True)
    warn("Applied." if result.applied else "This was a preview, and nothing has changed. Add --yes to apply it.")
