"""`heartbeat`: one beat."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from stillhouse.brief import listen
from stillhouse.heartbeat import surveying
from stillhouse.heartbeat.audit_watch import watch_audit
from stillhouse.heartbeat.beat import HEARTBEAT, beat_in
from stillhouse.heartbeat.chores import learn
from stillhouse.heartbeat.goals import GOALS, Goal, OfferKind
from stillhouse.heartbeat.mail import exchange
from stillhouse.heartbeat.news import compare_notes, gather_news
from stillhouse.heartbeat.offers import duties_in, offers_in
from stillhouse.heartbeat.overview import GoalReport, goal_report
from stillhouse.heartbeat.senses import Senses
from stillhouse.heartbeat.spending import left_today, metered_driver
from stillhouse.persona.persona import Persona
from stillhouse.persona.standing import Conduct
from stillhouse.progress import Progress
from stillhouse.store.records import Record, stamp
from stillhouse.workspace import Workspace

FEWEST_TOKENS_FOR_A_GOAL = 4000
NOTHING_ON_OFFER = "Nothing is on offer. A task, a file in inbox/ or a line in goals.md changes that."


class Beat(Record):
    run_id: str | None = None
    offered: list[OfferKind] = []
    goal: GoalReport | None = None
    idle: str | None = None
    """Why no goal was put to the model."""

    learning_runs: list[str] = []
    learning_failures: list[str] = []

    def troubles(self) -> list[str]:
        failed = [f"The goal failed. {self.goal.note}"] if self.goal and self.goal.outcome == "failed" else []
        return [*failed, *self.learning_failures]


def is_due(workspace: Workspace) -> bool:
    settings = workspace.settings.heartbeat
    last = workspace.database.fact("last_beat")
    pause = timedelta(minutes=settings.every_minutes)
    return settings.enabled and (last is None or abs(workspace.clock() - datetime.fromisoformat(last)) >= pause)


def beat_once(workspace: Workspace, progress: Progress, *, only_duties: bool = False) -> Beat:
    database = workspace.database
    with workspace.working(HEARTBEAT.kind):
        persona = Persona.of(workspace.gate.record_edits(workspace.clock()).texts)
        began = workspace.clock()
        for problem in _unusable_recipes(persona, workspace.settings.heartbeat.steps):
            workspace.notify(f"Left out: {problem}")
        watch_audit(database, began)
        gather_news(workspace)
        report, goal = _pursue(workspace, persona, progress, only_duties)
        runs, failures = learn(workspace, progress)
        if goal:
            goal = GOALS.get(database, goal.id) or goal
            conduct = _conduct(goal)
            if conduct:
                workspace.standing.note(conduct, goal.id, workspace.clock())
            surveying.measure(workspace, persona)
            exchange(workspace, persona)
            workspace.drop_expired()
        with database.transaction():
            database.set_fact("last_beat", stamp(began))
            database.count({"heartbeat.beats": 1, "heartbeat.idle": bool(report.idle)})
        ended = {
            "goal": goal and goal_report(workspace.settings.heartbeat, goal),
            "learning_runs": runs,
            "learning_failures": failures,
        }
        return report.model_copy(update=ended)


def _unusable_recipes(persona: Persona, steps: int) -> Iterator[str]:
    yield from (text for path, text in persona.problems.items() if path.startswith("recipes/"))
    for recipe in (recipe for recipe in persona.recipes if len(recipe.steps) > steps):
        yield f"{recipe.path}: it has {len(recipe.steps)} steps. Shorten it, or raise heartbeat.steps."


def _pursue(workspace: Workspace, persona: Persona, progress: Progress, only_duties: bool) -> tuple[Beat, Goal | None]:
    if left_today(workspace) >= FEWEST_TOKENS_FOR_A_GOAL:
        compare_notes(workspace, listen(workspace, metered_driver(workspace)).said)
    felt = surveying.measure(workspace, persona)
    company = exchange(workspace, persona)
    senses = Senses(workspace, progress, workspace.clock())
    situation = surveying.situation_of(workspace, persona, company, senses, felt)
    offers = duties_in(situation)[:1] or ([] if only_duties else offers_in(situation))
    if not offers:
        return Beat(idle=NOTHING_ON_OFFER), None
    if left_today(workspace) < FEWEST_TOKENS_FOR_A_GOAL:
        workspace.database.count({"heartbeat.at_the_ceiling": 1})
        return Beat(idle="The day's tokens are spent. It goes on tomorrow, or raise heartbeat.daily_tokens."), None
    workspace.stored_embedder()  # If it has changed or gone, that must stop the beat before any token is spent.
    snapshot = surveying.snapshot_of(workspace, persona, company, situation, offers)
    goal = metered_driver(workspace).once(beat_in(senses), snapshot).goal
    return Beat(run_id=goal.run_id, offered=[offer.kind for offer in offers]), goal


def _conduct(goal: Goal) -> Conduct | None:
    """For a duty, the owner's word on its lines counts instead."""
    if goal.outcome == "refused":
        return "violation"
    if goal.kind in ("task", "routine"):
        return None
    return "failed_goal" if goal.went_wrong else "fruitful_goal" if goal.outcome == "fruitful" else None
