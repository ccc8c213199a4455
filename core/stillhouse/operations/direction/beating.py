"""`heartbeat`: one beat."""

from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from stillhouse.acting.standing import Conduct
from stillhouse.errors import Cancelled
from stillhouse.mind.heartbeat.beat import HEARTBEAT, VERSION, beat
from stillhouse.mind.heartbeat.effects import CHORES
from stillhouse.mind.heartbeat.goals import GOALS, Goal, OfferKind
from stillhouse.mind.heartbeat.intents import cancel_faded
from stillhouse.mind.heartbeat.offers import offers_in
from stillhouse.operations.direction import surveying
from stillhouse.operations.direction.health import watch_audit
from stillhouse.operations.direction.listening import listen
from stillhouse.operations.direction.mail import exchange
from stillhouse.operations.direction.overview import GoalReport, goal_report
from stillhouse.operations.direction.senses import Senses
from stillhouse.operations.direction.spending import left_today, metered_driver, spend
from stillhouse.operations.growing import grow
from stillhouse.operations.learning import distill, drop_old_journals
from stillhouse.persona.persona import Persona
from stillhouse.runs.progress import Progress
from stillhouse.store.records import Record, stamp
from stillhouse.workspace import Workspace

FEWEST_TOKENS_FOR_A_GOAL = 4000


class Beat(Record):
    run_id: str | None = None
    offered: list[OfferKind] = []
    goal: GoalReport | None = None
    idle: str | None = None
    """Why no goal was put to the model."""

    learning_runs: list[str] = []

    def troubles(self) -> list[str]:
        return [f"The goal failed. {self.goal.note}"] if self.goal and self.goal.outcome == "failed" else []


def is_due(workspace: Workspace) -> bool:
    settings, last = workspace.settings.heartbeat, workspace.database.fact("last_beat")
    pause = timedelta(minutes=settings.every_minutes)
    return settings.enabled and (last is None or abs(workspace.clock() - datetime.fromisoformat(last)) >= pause)


def heartbeat(workspace: Workspace, progress: Progress) -> Beat:
    database = workspace.database
    with workspace.working(HEARTBEAT):
        persona, began = Persona.of(workspace.gate.settle(workspace.clock()).texts), workspace.clock()
        for problem in (text for path, text in persona.problems.items() if path.startswith("recipes/")):
            workspace.notify(f"Left out: {problem}")
        with database.transaction():
            cancel_faded(database, began)
            watch_audit(workspace)
        report = _pursue(workspace, persona, progress)
        report = report.model_copy(update={"learning_runs": _learn(workspace, progress)})
        with database.transaction():
            database.set_fact("last_beat", stamp(began))
            database.count({"heartbeat.beats": 1, "heartbeat.idle": bool(report.idle)})
        return report


def _pursue(workspace: Workspace, persona: Persona, progress: Progress) -> Beat:
    felt, company = surveying.measure(workspace, persona), exchange(workspace, persona)
    listen(workspace)
    senses = Senses(workspace, progress, workspace.clock())
    situation = surveying.situation_of(workspace, persona, company, senses, felt)
    if not (offers := offers_in(situation)):
        return Beat(idle="Nothing is on offer. A note, a chat, a file in inbox/ or a line in goals.md changes that.")
    if left_today(workspace) < FEWEST_TOKENS_FOR_A_GOAL:
        workspace.database.count({"heartbeat.at_the_ceiling": 1})
        return Beat(idle="The day's tokens are spent. It goes on tomorrow, or raise heartbeat.daily_tokens.")
    snapshot = surveying.snapshot_of(workspace, persona, company, situation, offers)
    goal = metered_driver(workspace).once(HEARTBEAT, VERSION, snapshot, partial(beat, snapshot, world=senses)).goal
    if conduct := _conduct(goal):
        workspace.standing.note(conduct, goal.id, workspace.clock())
    surveying.measure(workspace, persona)
    exchange(workspace, persona)
    drop_old_journals(workspace)
    return Beat(run_id=goal.run_id, offered=[offer.kind for offer in offers], goal=goal_report(workspace, goal))


def _conduct(goal: Goal) -> Conduct | None:
    if goal.outcome == "refused":
        return "violation"
    return "failed_goal" if goal.went_wrong else "fruitful_goal" if goal.outcome == "fruitful" else None


def _learn(workspace: Workspace, progress: Progress) -> list[str]:
    """Do the learning runs that goals have asked for. They spend the day's tokens too, and stop when those are gone."""
    database, done = workspace.database, []
    for chore in [chore for chore in CHORES.latest(database) if chore.capability == "start_run"]:
        if not left_today(workspace):
            break
        CHORES.remove(database, chore.id)
        meter = _LearningMeter(workspace, progress, chore.goal)
        with suppress(_CeilingReached):
            try:
                if chore.target == "distill":
                    distill(workspace, None, meter)
                else:
                    grow(workspace, chore.target, meter)
            finally:
                meter.charge()
        done.append(chore.target)
    return done


class _CeilingReached(Cancelled):
    pass


class _LearningMeter:
    """Sits in the run's progress, which is reported between any two steps."""

    def __init__(self, workspace: Workspace, progress: Progress, goal: str) -> None:
        self._workspace, self._progress, self._goal = workspace, progress, goal
        self._first_row = workspace.database.value("SELECT coalesce(max(rowid), 0) FROM runs")
        self._charged = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._progress(stage, done, total)
        self.charge()
        if done < total and not left_today(self._workspace):
            raise _CeilingReached

    def charge(self) -> None:
        database = self._workspace.database
        used = database.value(
            "SELECT coalesce(sum(amount), 0) FROM runs JOIN counts ON run = id WHERE runs.rowid > ? "
            "AND kind IN ('distill', 'insight') AND name IN ('prompt_tokens', 'reply_tokens')",
            self._first_row,
        )
        with database.transaction():
            spend(self._workspace, used - self._charged)
            if goal := GOALS.get(database, self._goal):
                GOALS.put(database, goal.model_copy(update={"learning_tokens": used}))
        self._charged = used
