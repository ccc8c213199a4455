"""Activity: the health of the services, runs with their progress, replay, and the charts."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from starlette.responses import Response

from stillhouse import Agent
from stillhouse.deployment import model_problem
from stillhouse.distill import DISTILL, EVOLVE, DistillReport
from stillhouse.growth import LAYERS, CycleReport, GrowthReport
from stillhouse.health import improvement_of, trends
from stillhouse.heartbeat import HEARTBEAT, Beat
from stillhouse.hosting import CYCLE
from stillhouse.memory import Reader
from stillhouse.persona import Persona
from stillhouse.recall import index_problem
from stillhouse.tracing import RunSummary, cancel_run, run_summaries, run_summary
from stillhouse.workspace import Workspace
from stillhouse_api.console.charts import chart_of
from stillhouse_api.console.rendering import counted, page_of
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit
from stillhouse_api.routes.runs import RunKind

LATEST_RUNS = 6
SPANS = {"all": None, "90": 90, "30": 30}

pages = Pages("activity")


@dataclass(frozen=True)
class PartResult:
    """What one part of a run came to."""

    part: str
    run_id: str | None
    summary: str


@pages.get("/activity")
def overview(visit: Visit) -> Response:
    workspace = visit.workspace
    runs = run_summaries(workspace.database, Reader.OWNER, LATEST_RUNS, kinds=(DISTILL.kind, EVOLVE.kind, *LAYERS))
    if visit.is_poll:
        return visit.bare_page("activity/latest", runs=runs)
    status = visit.agent.status()
    span = visit.choice("days", SPANS, _default_span(workspace))
    hidden = () if status.is_on_moltbook else ("sameness", "reception")
    over_time = trends(workspace.memory, workspace.clock(), SPANS[span])
    charts = [chart_of(over_time, series) for series in over_time.series if series.measure not in hidden]
    problems = {"model_problem": model_problem(workspace.settings.model), "index_problem": index_problem(workspace)}
    return visit.page("activity/overview", runs=runs, charts=charts, span=span, status=status, **problems)


@pages.get("/activity/improvement")
def getting_better(visit: Visit) -> Response:
    workspace = visit.workspace
    found = improvement_of(workspace.memory, Persona.read(workspace.home), workspace.clock().astimezone().date())
    return visit.page("activity/improvement", found=found)


@pages.get("/activity/runs")
def runs(visit: Visit) -> Response:
    return visit.page("activity/runs", found=visit.agent.runs(limit=PAGE_SIZE + 1, offset=visit.offset))


@pages.post("/activity/runs")
def start_run(visit: Visit) -> Response:
    return visit.go(page_of(visit.console.host.submit(visit.workspace, visit.choice("kind", get_args(RunKind))).id))


@pages.get("/activity/runs/{id}")
def run(visit: Visit, id: str) -> Response:
    shown = run_summary(visit.workspace.database, Reader.OWNER, id)
    return visit.page(
        "activity/run", run=shown, results=list(_part_results(shown)), task=visit.console.replays.about(id)
    )


@pages.post("/activity/runs/{id}/cancel")
def cancel(visit: Visit, id: str) -> Response:
    cancel_run(visit.workspace.database, id, visit.workspace.clock())
    return visit.go(visit.here, "It is stopping. What it has learned stays.")


@pages.post("/activity/runs/{id}/replay")
def replay(visit: Visit, id: str) -> Response:
    live = "live" in visit.fields
    visit.console.replays.start(
        id, lambda workspace, progress: Agent(workspace).replay(id, live=live, progress=progress)
    )
    return visit.go(visit.here)


@pages.get("/activity/counts")
def counts(visit: Visit) -> Response:
    groups: dict[str, dict[str, int]] = {}
    for name, amount in visit.workspace.database.counts().items():
        group, _, rest = name.partition(".")
        groups.setdefault(group if rest else "general", {})[rest or name] = amount
    return visit.page("activity/counts", groups=groups)


def _default_span(workspace: Workspace) -> str:
    """A home that was just filled with old episodes has nothing in its last month."""
    return "30" if workspace.memory.episodes.latest(1, since=workspace.clock() - timedelta(days=29)) else "all"


def _part_results(run: RunSummary) -> Iterator[PartResult]:
    reports: list[DistillReport | GrowthReport] = []
    if run.result and run.kind == CYCLE:
        cycle = CycleReport.model_validate(run.result)
        reports = [cycle.distill, *cycle.layers]
    elif run.result and (run.kind == DISTILL.kind or run.kind in LAYERS):
        reports = [(DistillReport if run.kind == DISTILL.kind else GrowthReport).model_validate(run.result)]
    elif run.result and run.kind == HEARTBEAT.kind:
        beat = Beat.model_validate(run.result)
        yield PartResult(HEARTBEAT.kind, None, f"{beat.goal.title} {beat.goal.note}" if beat.goal else beat.idle or "")
    for report in reports:
        if isinstance(report, DistillReport):
            learned = (
                f"Read {counted(report.episodes, 'episode')}, and added {counted(report.patterns_added, 'pattern')}."
            )
            yield PartResult(DISTILL.kind, report.run_id, learned)
        else:
            proposed = "; ".join(proposal.title for proposal in report.proposals)
            summary = (
                f"Proposed: {proposed}" if proposed else report.skipped or f"Nothing to propose. {report.why_nothing}"
            )
            waiting = (f"“{theme.text}” waits for {theme.lacks}." for theme in report.waiting)
            yield PartResult(report.layer, report.run_id, " ".join([summary, *waiting]))
