"""The learning runs that goals have asked for. They spend the day's tokens too, and stop when those are gone."""

from contextlib import suppress

from stillhouse.distill import distill_episodes
from stillhouse.errors import Cancelled
from stillhouse.growth import grow
from stillhouse.heartbeat.effects import CHORES
from stillhouse.heartbeat.goals import GOALS
from stillhouse.heartbeat.spending import left_today, spend
from stillhouse.progress import Progress
from stillhouse.runs.runs import Runs
from stillhouse.workspace import Workspace


def learn(workspace: Workspace, progress: Progress) -> tuple[list[str], list[str]]:
    """Return the kinds that were run, and what went wrong."""
    database = workspace.database
    done = []
    failures = []
    for chore in [chore for chore in CHORES.latest(database) if chore.capability == "start_run"]:
        if not left_today(workspace):
            break
        CHORES.remove(database, chore.id)
        meter = _LearningMeter(workspace, progress, chore.goal)
        troubles = []
        with suppress(_CeilingReached):
            try:
                report = (
                    distill_episodes(workspace, None, meter, is_unattended=True)
                    if chore.target == "distill"
                    else grow(workspace, chore.target, meter)
                )
                troubles = report.troubles()
            finally:
                meter.charge()
        goal = GOALS.get(database, chore.goal)
        if troubles and goal and goal.outcome == "fruitful":
            GOALS.put(database, goal.model_copy(update={"outcome": "fruitless", "note": "Its learning run failed."}))
        done.append(chore.target)
        failures += troubles
    return done, failures


class _CeilingReached(Cancelled):
    pass


class _LearningMeter:
    """Sits in the run's progress, which is reported between any two steps."""

    def __init__(self, workspace: Workspace, progress: Progress, goal: str) -> None:
        self._workspace = workspace
        self._progress = progress
        self._goal = goal
        self._earlier_run = Runs(workspace.database).last_number()
        self._charged = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._progress(stage, done, total)
        self.charge()
        if done < total and not left_today(self._workspace):
            raise _CeilingReached

    def charge(self) -> None:
        database = self._workspace.database
        used = Runs(database).tokens_after(self._earlier_run, ("distill", "insight"))
        with database.transaction():
            spend(self._workspace.database, self._workspace.clock(), used - self._charged)
            goal = GOALS.get(database, self._goal)
            if goal:
                GOALS.put(database, goal.model_copy(update={"learning_tokens": used}))
        self._charged = used
