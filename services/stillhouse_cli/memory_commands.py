"""Commands that add to memory and look into it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, fail, opened
from stillhouse_cli.terminal import listed, progress_bar, show, table, warn

if TYPE_CHECKING:
    from stillhouse.learning.distiller import DistillReport
    from stillhouse.memory.search import Hit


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
    show(report, _distill_lines(report), as_json=as_json)
    if report.failures:
        reasons = (f"{count} episode(s) stay undistilled. {reason}" for reason, count in report.failures.items())
        fail("\n".join([*reasons, "`stillhouse distill` tries them again."]))


@app.command(context_settings=FREE_TEXT)
def search(
    query: Annotated[str, typer.Argument(help="A word, a question or a whole text.")],
    limit: Annotated[int, typer.Option(help="The most patterns to show.")] = 10,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find patterns by meaning and by keyword."""
    with opened(home) as agent:
        hits = agent.search(query, limit=limit)
    show(hits, (line for hit in hits for line in _hit_lines(hit)), as_json=as_json)
    if not hits and not as_json:
        warn("No pattern matches.")


@app.command(context_settings=FREE_TEXT)
def remember(
    text: Annotated[str, typer.Argument(help="The note, in your own words.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a note of yours as a pattern."""
    with opened(home) as agent:
        pattern = agent.remember(text)
    show(pattern, [f"{'Already known' if pattern.support > 1 else 'Remembered'} as {pattern.id}."], as_json=as_json)


def _distill_lines(report: "DistillReport") -> Iterator[str]:
    if report.run_id is None:
        yield "Nothing to distill."
        return
    reused = f", and {report.calls_reused} answered from the journal" if report.calls_reused else ""
    yield from table(
        {
            "Run": report.run_id,
            "Episodes": f"{report.episodes:,} distilled",
            "Calls": f"{report.model_calls:,}{reused}",
            "Tokens": f"{report.prompt_tokens:,} read, {report.reply_tokens:,} written",
            "Patterns": f"{report.patterns_added:,} added, {report.patterns_supported:,} supported",
            "Dropped": listed(report.dropped),
            "Also": listed(report.counts),
        }
    )


def _hit_lines(hit: "Hit") -> Iterator[str]:
    cited = ", ".join(hit.episodes[:3]) + (f" and {len(hit.episodes) - 3} more" if len(hit.episodes) > 3 else "")
    yield f"{hit.score:.2f}  {' '.join(hit.text.split())}"
    yield f"      {hit.id}  {hit.source_type}, trust {hit.trust_score:.2f}, support {hit.support}; cites {cited}"
