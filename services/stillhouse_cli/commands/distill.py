"""Drawing patterns from episodes, and from the owner's notes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, fail_on
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, progress_bar, show, table, warn

if TYPE_CHECKING:
    from stillhouse.distill import DistillReport


@app.command()
def distill(
    days: Annotated[int | None, typer.Option(help="Only episodes from the last N days. Default: all.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the plan; call no model, change nothing.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw patterns from the episodes that have not been read yet."""
    if dry_run:
        with opened(home) as agent:
            plan = agent.plan_distill(days=days)
        line = (
            f"Would read {plan.episodes:,} episode(s), {plan.characters:,} characters, in {plan.planned_calls} call(s)."
        )
        show({"run_id": None, "model_calls": 0, "patterns_added": 0} | dict(plan), [line], as_json=as_json)
        return
    with opened(home) as agent, progress_bar() as progress:
        report = agent.distill(days=days, progress=progress)
    show(report, distill_lines(report), as_json=as_json)
    if report.patterns_added and not as_json:
        warn("Next: `stillhouse search WORDS` finds the patterns, and `stillhouse cycle` proposes changes from them.")
    fail_on(report.troubles())


@app.command(context_settings=FREE_TEXT)
def remember(
    text: Annotated[str, typer.Argument(help="The note, in your own words.")],
    public: Annotated[
        bool | None, typer.Option("--public/--private", help="Whether public texts may draw on it. Default: private.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a note of yours as a pattern."""
    with opened(home) as agent:
        note = agent.remember(text, public=public)
    lines = [f"Remembered as {note.id}. It is {'public' if note.is_public else 'private'}."]
    if note.successor:
        lines.append(f"It was judged a rewording of {note.successor}. To keep both: `stillhouse reinstate {note.id}`.")
    lines += [f"It replaces {old}. To keep both: `stillhouse reinstate {old}`." for old in note.replaces]
    for old in note.disputes:
        lines.append(f"It may contradict {old}. `stillhouse retract {old}` drops that, and `vouch` keeps both.")
    show(note, lines, as_json=as_json)


def distill_lines(report: "DistillReport") -> Iterator[str]:
    if report.run_id is None:
        yield "Nothing to distill." + (f" Archived {report.archived} faded pattern(s)." if report.archived else "")
        return
    reused = f", and {report.calls_reused} answered from the journal" if report.calls_reused else ""
    yield from table(
        {
            "Run": report.run_id,
            "Episodes": f"{report.episodes:,} distilled",
            "Calls": f"{report.model_calls:,}{reused}",
            "Tokens": f"{report.prompt_tokens:,} read, {report.reply_tokens:,} written",
            "Patterns": f"{report.patterns_added:,} added, {report.patterns_supported:,} supported",
            "Archived": f"{report.archived:,}",
            "Carried over": f"{report.carried_over:,} pattern(s) to compare",
            "Dropped": listed(report.dropped),
            "Also": listed(report.counts),
        }
    )
