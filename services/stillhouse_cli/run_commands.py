"""Commands that start runs and look back at them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, fail, opened
from stillhouse_cli.terminal import listed, progress_bar, show, table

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
    troubles = report.troubles()
    if troubles:
        fail("\n".join(troubles))


@app.command()
def runs(
    limit: Annotated[int, typer.Option(help="The most runs to show.")] = 20,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the latest runs, with what they cost."""
    with opened(home) as agent:
        found = agent.runs(limit=limit)
    shown = ("episodes", "patterns_added", "model_calls", "prompt_tokens", "reply_tokens")
    lines = [
        f"{run.id}  {run.started_at:%Y-%m-%d %H:%M}  {run.kind:<18}  {run.status:<10}  "
        + listed({name: run.counts[name] for name in shown if name in run.counts})
        + (f"\n  {run.error}" if run.error else "")
        for run in found
    ]
    show(found, lines or ["No run yet. `stillhouse distill` starts one."], as_json=as_json)


@app.command()
def replay(
    run_id: Annotated[str, typer.Argument(help="From `stillhouse runs`.")],
    live: Annotated[bool, typer.Option("--live", help="Ask today's model and prompts, and show what differs.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a pipeline again from its snapshot and journal, and compare the bytes. It changes nothing."""
    with opened(home) as agent, progress_bar() as progress:
        result = agent.replay(run_id, live=live, progress=progress)
    if live:
        lines = [*(f"- {text}" for text in result.only_then), *(f"+ {text}" for text in result.only_now)]
        show(result, lines or ["Today's model and prompts give the same lessons and verdicts."], as_json=as_json)
        return
    show(result, [f"{result.matching} of {result.results} results are byte-identical."], as_json=as_json)
    if not result.identical:
        fail("The replay differs from the run, so its records or this release were altered. Run `stillhouse verify`.")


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
