"""What a server should start by itself. It goes by the wall clock, so a night that was slept through is made up."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from stillhouse.exam import SCORE_MODEL, SCORE_NOTES, is_worth_scoring
from stillhouse.llm.fitness import fitness_of
from stillhouse.pipelines import PIPELINES
from stillhouse.review import untried
from stillhouse.runs.jobs import Jobs
from stillhouse.runs.runs import Run, Runs
from stillhouse.store.records import stamp
from stillhouse.workspace import Workspace

CYCLE = "cycle"
TRIALS = "trials"
BRIEF_FOLLOWS = "brief_follows"
RETRY_AFTER = timedelta(hours=1)


def due(workspace: Workspace) -> Iterator[str]:
    """The kinds of run to start now. The caller queues them in the same transaction."""
    database = workspace.database
    now = workspace.clock()
    jobs = Jobs(workspace.database)

    def has_rested(kind: str) -> bool:
        last = jobs.last_of(kind)
        return last is None or (last.ended_at is not None and abs(now - last.ended_at) >= RETRY_AFTER)

    if workspace.settings.schedule.enabled:
        tick = stamp(last_tick(now, workspace.settings.schedule.hour))
        seen = database.fact("last_tick")
        if tick != seen:
            database.set_fact("last_tick", tick)
        last = jobs.last_of(CYCLE)
        broke_off = last is not None and last.status == "failed" and last.result is None
        # A first start waits for its first night: the owner may be about to import, or to change the model.
        if (seen and tick > seen) or (broke_off and has_rested(CYCLE)):
            database.count({"schedule.cycles": 1})
            database.set_fact("trials_follow", "yes")
            database.set_fact(BRIEF_FOLLOWS, "yes")
            yield CYCLE
            return
        if database.fact("trials_follow"):
            database.set_fact("trials_follow", "")
            yield from [TRIALS] if last and last.result and untried(workspace.memory) else []
    for run in broken_runs(Runs(workspace.database), CYCLE):
        if has_rested(run.kind) and has_rested(CYCLE):
            database.count({"schedule.resumed": 1})
            yield run.kind


def self_checks(workspace: Workspace) -> Iterator[str]:
    """What to start after the night's cycle, while nobody is waiting. It asks the model server which models it has."""
    if workspace.database.fact("trials_follow") and is_worth_scoring(workspace):
        yield from [SCORE_MODEL] if fitness_of(workspace.database, workspace.chat_model()) == "untested" else []
        yield SCORE_NOTES


def broken_runs(runs: Runs, kind: str) -> list[Run]:
    """Those that a job of this kind would resume."""
    kinds = [pipeline.kind for pipeline in PIPELINES.values() if pipeline.resumes] if kind == CYCLE else [kind]
    return list(filter(None, map(runs.unfinished, kinds)))


def last_tick(now: datetime, hour: int) -> datetime:
    local = now.astimezone()
    return datetime.combine(local.date() - timedelta(days=local.hour < hour), time(hour)).astimezone()
