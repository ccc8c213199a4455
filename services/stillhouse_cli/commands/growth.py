"""Proposing changes to the character."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillhouse_cli.app import HomeOption, JsonOption, app, fail_on
from stillhouse_cli.commands.distill import distill_lines
from stillhouse_cli.commands.review import summary_lines
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, progress_bar, show

if TYPE_CHECKING:
    from stillhouse.growth import GrowthReport


LAYERS = {
    "insight": "Propose skills from themes that recur among the patterns.",
    "skill-reflect": "Propose rewriting or retiring skills whose answers were rated badly.",
    "rules-distill": "Propose rules from families of skills.",
    "distill-identity": "Propose one sentence more for the identity, from what the agent has learned about itself.",
    "amend-constitution": "Propose amendments, clause by clause.",
    "stocktake": "Propose merging duplicate skills or rules, and retiring unused skills.",
    "corrections": "Propose rules and skills from what you and the audience made of its texts.",
    "regressions": "Propose rolling back a change that did harm, or a rule that did no good.",
}


def _add_command(layer: str, summary: str) -> None:
    @app.command(layer, help=summary)
    def grow(home: HomeOption = None, as_json: JsonOption = False) -> None:
        with opened(home) as agent, progress_bar() as progress:
            report = agent.grow(layer, progress=progress)
        show(report, _growth_lines(report), as_json=as_json)
        fail_on(report.troubles())


for _layer, _summary in LAYERS.items():
    _add_command(_layer, _summary)


@app.command()
def cycle(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Distill, and then run each layer that is due."""
    with opened(home) as agent, progress_bar() as progress:
        report = agent.cycle(progress=progress)
    lines = [*distill_lines(report.distill), "", *(line for layer in report.layers for line in _growth_lines(layer))]
    show(report, lines, as_json=as_json)
    fail_on(report.troubles())


def _growth_lines(report: "GrowthReport") -> Iterator[str]:
    if report.skipped:
        yield f"{report.layer}: did not run. {report.skipped}"
    elif report.run_id is None:
        yield f"{report.layer}: nothing to propose. {report.why_nothing}"
    else:
        yield f"{report.layer}: {len(report.proposals)} proposal(s), {report.model_calls} call(s), {report.run_id}."
    if report.dropped:
        yield f"  Passed over: {listed(report.dropped)}"
    yield from (f"  Waits for {theme.lacks}: {theme.id} {theme.text}" for theme in report.waiting)
    unproposed = report.counts.get("nothing_to_propose")
    if unproposed:
        yield f"  The model found nothing to propose in {unproposed} of its calls."
    yield from (f"  {line}" for proposal in report.proposals for line in summary_lines(proposal))
    if report.proposals:
        yield f"  Read one with `stillhouse show {report.proposals[0].id}`."
