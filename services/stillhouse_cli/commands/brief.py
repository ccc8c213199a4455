"""`brief` and `tasks`."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import quoted, sections, show

if TYPE_CHECKING:
    from stillhouse.brief import Brief, Entry
    from stillhouse.memory import OwnersTask, TaskStatus


def _ids(does: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="ID", help=does)
    return option


@app.command()
def brief(
    day: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Default: today.")] = None,
    useful: Annotated[list[str] | None, _ids("Mark this line useful.")] = None,
    needless: Annotated[list[str] | None, _ids("Mark this line needless.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what is due and what is new, each line with its source."""
    with opened(home) as agent:
        for line in (*(useful or ()), *(needless or ())):
            agent.rate_line(line, useful=line in (useful or ()))
        found = agent.brief(day=day.date() if day else None)
    show(found, _brief_lines(found), as_json=as_json)


@app.command()
def tasks(
    done: Annotated[list[str] | None, _ids("This one is done.")] = None,
    drop: Annotated[list[str] | None, _ids("This one is no longer wanted.")] = None,
    reopen: Annotated[list[str] | None, _ids("This one is still to do.")] = None,
    closed: Annotated[bool, typer.Option("--closed", help="Those that are done or dropped.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List your tasks, or change some. "Remind me ..." in a chat makes one, and so does a dated box in a note."""
    changes: dict[TaskStatus, list[str] | None] = {"done": done, "dropped": drop, "open": reopen}
    with opened(home) as agent:
        changed = [agent.change_task(task, status) for status, ids in changes.items() for task in ids or ()]
        found = changed or agent.tasks(closed=closed)
    lines = [task.confirmation for task in changed] or [line for task in found for line in _task_lines(task)]
    show(found, lines or ["There are none."], as_json=as_json)


def _brief_lines(brief: "Brief") -> Iterator[str]:
    yield f"Your brief for {brief.day:%A} {brief.day}"
    yield from sections({title: [it for line in lines for it in _entry_lines(line)] for title, lines in brief.parts})
    if not brief.lines:
        yield "Nothing is due, and nothing is new."
    if brief.left_out:
        yield f"\n{brief.left_out} more did not fit."


def _entry_lines(line: "Entry") -> Iterator[str]:
    rated = {True: "useful", False: "needless", None: ""}[line.is_useful]
    yield "  ".join(
        filter(None, [line.lead, f"from {line.source}", "not your words" * line.is_outside, rated, line.id])
    )
    yield from quoted(line.text, "  ")


def _task_lines(task: "OwnersTask") -> Iterator[str]:
    yield "  ".join(filter(None, [task.id, str(task.due or "no date"), task.status, task.file]))
    yield from quoted(task.text, "  ")
