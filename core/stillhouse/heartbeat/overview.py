"""`goals`: the agent's inner life as the owner sees it."""

from datetime import datetime

from stillhouse.brief import FADES_AFTER, INTENTS
from stillhouse.heartbeat.goals import (
    GOALS,
    NOTEBOOK,
    QUESTIONS,
    RECIPE_RECORDS,
    Contract,
    Goal,
    Jotting,
    Limit,
    OfferKind,
    Outcome,
    RecipeRecord,
    StepRecord,
)
from stillhouse.heartbeat.offers import unlocked
from stillhouse.heartbeat.peers import OPINIONS, Opinion
from stillhouse.heartbeat.requests import waiting_requests
from stillhouse.heartbeat.spending import spent_today
from stillhouse.heartbeat.stressors import STRESSORS, Level, Stressor, level_of, load_of
from stillhouse.persona.files import text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.standing import MARKS, Mark, Tier, Window
from stillhouse.store.records import Record
from stillhouse.store.settings import HeartbeatSettings
from stillhouse.workspace import Workspace

SHOWN = 10


class GoalReport(Record):
    id: str
    run_id: str | None
    at: datetime
    kind: OfferKind | None
    title: str
    sources: tuple[str, ...]
    contract: Contract | None
    plan: tuple[str, ...]
    steps: tuple[StepRecord, ...]
    outcome: Outcome
    limit: Limit | None
    note: str
    remark: str
    tokens: int
    learning_tokens: int
    """Of a learning run that it started."""

    cost: float
    seconds: float
    tokens_per_minute: int | None
    escalations: int


class FeltStressor(Record):
    kind: str
    since: datetime
    measured: str
    weight: float

    @classmethod
    def of(cls, stressor: Stressor, now: datetime) -> "FeltStressor":
        return cls(kind=stressor.id, since=stressor.since, measured=stressor.measured, weight=stressor.weight(now))


class IntentReport(Record):
    id: str
    text: str
    sources: tuple[str, ...]
    lapses_at: datetime


class RecipeReport(Record):
    name: str
    description: str
    uses: int
    successes: int


class Direction(Record):
    enabled: bool
    last_beat: datetime | None
    posture: str
    standing: int
    tier: Tier
    capabilities: list[str]
    window: Window | None
    marks: list[Mark]
    stressors: list[FeltStressor]
    """As of the last beat."""

    load: float
    level: Level
    tokens_today: int
    daily_tokens: int
    cost_today: float
    requests: int
    goals: list[GoalReport]
    long_term_goals: list[str]
    intents: list[IntentReport]
    questions: list[Jotting]
    notes: list[Jotting]
    recipes: list[RecipeReport]
    opinions: list[Opinion]


def direction_of(workspace: Workspace, limit: int = SHOWN) -> Direction:
    database = workspace.database
    now = workspace.clock()
    standing = workspace.standing
    persona = Persona.read(workspace.home)
    felt = STRESSORS.latest(database)
    records = {
        recipe: RECIPE_RECORDS.get(database, text_hash(persona.texts[recipe.path])) for recipe in persona.recipes
    }
    last = database.fact("last_beat")
    return Direction(
        enabled=workspace.settings.heartbeat.enabled,
        last_beat=datetime.fromisoformat(last) if last else None,
        posture=workspace.settings.standing.posture,
        standing=standing.score,
        tier=standing.tier,
        capabilities=list(unlocked(standing)),
        window=standing.window(now),
        marks=MARKS.latest(database, limit),
        stressors=[FeltStressor.of(stressor, now) for stressor in reversed(felt)],
        load=load_of(felt, now),
        level=level_of(load_of(felt, now)),
        tokens_today=spent_today(workspace.database, workspace.clock()),
        daily_tokens=workspace.settings.heartbeat.daily_tokens,
        cost_today=_cost(workspace.settings.heartbeat, spent_today(workspace.database, workspace.clock())),
        requests=len(waiting_requests(database)),
        goals=[goal_report(workspace.settings.heartbeat, goal) for goal in GOALS.latest(database, limit)],
        long_term_goals=persona.goals,
        intents=[
            IntentReport(**dict(intent), lapses_at=intent.mentioned_at + FADES_AFTER)
            for intent in INTENTS.latest(database)
        ],
        questions=QUESTIONS.latest(database),
        notes=NOTEBOOK.latest(database, limit),
        recipes=[
            RecipeReport(**dict(recipe), **dict(record or RecipeRecord(id=""))) for recipe, record in records.items()
        ],
        opinions=OPINIONS.latest(database),
    )


def goal_report(settings: HeartbeatSettings, goal: Goal) -> GoalReport:
    rate = round(goal.tokens * 60 / goal.seconds) if goal.seconds else None
    return GoalReport(**dict(goal), cost=_cost(settings, goal.tokens + goal.learning_tokens), tokens_per_minute=rate)


def _cost(settings: HeartbeatSettings, tokens: int) -> float:
    return round(tokens * settings.price / 10**6, 6)
