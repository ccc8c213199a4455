"""Teaching the agent directly: cases and standing instructions."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, fail, fail_on
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import quoted, show

if TYPE_CHECKING:
    from stillhouse.memory import Case
    from stillhouse.review import Revision


@app.command()
def teach(
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, with `question` and `answer`.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add many cases: questions, with the answers that you want."""
    with opened(home) as agent:
        taught = agent.teach(file)
    show(taught, [f"Added {taught.added:,} case(s). {taught.known:,} held already."], as_json=as_json)
    fail_on(taught.problems)


@app.command()
def cases(
    limit: Annotated[int, typer.Option(help="The most to show.")] = 20,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List your cases, newest first."""
    with opened(home) as agent:
        found = agent.cases(limit=limit)
    lines = [line for case in found for line in _case_lines(case)]
    show(found, lines or ["There are none. Rate an answer, or use `stillhouse teach FILE`."], as_json=as_json)


@app.command()
def case(
    case_id: Annotated[str, typer.Argument(metavar="ID", help="From `stillhouse cases`.")],
    answer: Annotated[str | None, typer.Option(help="The answer that you want instead.")] = None,
    drop: Annotated[bool, typer.Option("--drop", help="Take it out of use.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a case, or drop it."""
    if drop == (answer is not None):
        fail("Give either --answer TEXT or --drop.", 2)
    with opened(home) as agent:
        found = agent.drop_case(case_id) if answer is None else agent.change_case(case_id, answer)
    dropped = [f"It is out of use. `stillhouse erase {found.id}` also takes its words out of the log."]
    show(found, dropped if drop else _case_lines(found), as_json=as_json)


@app.command(context_settings=FREE_TEXT)
def instruct(
    text: Annotated[str, typer.Argument(help="What every answer should do, in your own words.")],
    public: Annotated[
        bool | None,
        typer.Option("--public/--private", help="Whether it also holds for public texts, which may repeat it."),
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a rule in your own words."""
    with opened(home) as agent:
        revision = agent.instruct(text, public=public)
    show(revision, instructed_lines(revision), as_json=as_json)


def instructed_lines(revision: "Revision") -> Iterator[str]:
    where = "every answer to you. It is private" if revision.private else "every answer and draft. It is public"
    yield f"{revision.paths[0]} now holds for {where}. To undo it: `stillhouse rollback {revision.id}`."


def _case_lines(case: "Case") -> Iterator[str]:
    """An outsider's words are left to `why --raw`."""
    yield f"{case.id}  {case.at:%Y-%m-%d}  {'corrected' if case.is_correction else 'liked'}"
    question = case.question if case.from_owner else f"An outsider's. `stillhouse why {case.id} --raw` shows it."
    parts = {"Message": question, "Wanted": case.wanted, "Comment": case.comment}
    for name, text in parts.items():
        yield from (f"  {name}", *quoted(text, "  ")) if text else ()
