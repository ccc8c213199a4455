"""A goal: how it is offered, the contract that binds it, and the record that it leaves."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from stillhouse.persona.recipes import RecipeStep
from stillhouse.store.records import Record
from stillhouse.store.shelf import Shelf, Shelved

OfferKind = Literal[
    "task",
    "routine",
    "answer",
    "letter",
    "document",
    "long_term",
    "question",
    "own",
    "diagnosis",
    "crisis",
    "intent",
    "stressor",
]
"""The last three are only in the records of earlier releases."""
Outcome = Literal["fruitful", "waiting", "fruitless", "stalled", "repeated", "stopped", "refused", "failed", "rested"]
Limit = Literal["scope", "capabilities", "steps", "time", "tokens", "daily_tokens"]

IN_VAIN: tuple[Outcome, ...] = ("fruitless", "stalled", "repeated")
"""It went wrong nowhere, and nothing came of it."""


class Shown(Record):
    """Something that a prompt may hold. It is always fenced."""

    id: str
    label: str
    """The name of a line in prompts/heartbeat-labels.md."""

    text: str
    outside: bool = False
    """Whether an outsider has touched it."""

    author: str = ""
    """For what is not an episode, and so has no lineage of its own."""
    origin: str = ""
    """For the same: the node whose audience it has."""
    source: str = ""
    """Where the owner can look it up."""

    @property
    def node(self) -> str:
        return self.origin or self.id


class Contract(Record):
    capabilities: tuple[str, ...]
    scope: dict[str, tuple[str, ...]]
    """For each capability that takes a target, the targets that it may have."""

    steps: int
    seconds: int
    tokens: int
    tries_left: int
    """If it goes badly when this is 1, the owner is asked."""

    @property
    def actions(self) -> list[str]:
        return [f"{name} {target}".strip() for name in self.capabilities for target in self.scope.get(name, [""])]

    def forbids(self, action: str) -> Limit | None:
        if action.partition(" ")[0] not in self.capabilities:
            return "capabilities"
        return None if action in self.actions else "scope"


class Offer(Record):
    key: str
    """It names the matter, and stays the same from one try to the next."""

    kind: OfferKind
    material: Shown | None = None
    sources: tuple[str, ...] = ()
    """The episodes or the request that it comes from."""
    plan: tuple[RecipeStep, ...] = ()
    """A duty comes with its plan, and is taken without asking the model."""


class StepRecord(Record):
    action: str
    text: str
    result: str


class Goal(Shelved):
    run_id: str | None = None
    at: datetime
    kind: OfferKind | None = None
    """None if no offer was taken."""

    matters: tuple[str, ...]
    """The key of the offer that was taken, or else of all that were made."""

    news: str = ""
    """A mark of how the home stood. While it is the same, nothing has happened."""

    title: str = ""
    sources: tuple[str, ...] = ()
    contract: Contract | None = None
    plan: tuple[str, ...] = ()
    """The actions, as they were chosen."""

    wording: str = ""
    """A hash of the offer's key and the plan, by which a repeat is known."""

    steps: tuple[StepRecord, ...] = ()
    drew_on: tuple[str, ...] = ()
    outcome: Outcome
    limit: Limit | None = None
    note: str = ""
    """Code's word on the outcome."""

    remark: str = ""
    """The model's."""

    outside: bool = False
    tokens: int = 0
    learning_tokens: int = 0
    seconds: float = 0
    escalations: int = 0

    @property
    def went_wrong(self) -> bool:
        """The day's ceiling is no fault of the goal's."""
        return self.outcome in ("stopped", "refused", "failed") and self.limit != "daily_tokens"

    @property
    def went_badly(self) -> bool:
        return self.went_wrong or self.outcome in IN_VAIN


class Jotting(Shelved):
    """A note in the notebook, or an open question."""

    at: datetime
    text: str
    outside: bool


class RecipeRecord(Shelved):
    """Of one text of a recipe. A rewrite starts afresh."""

    uses: int = 0
    successes: int = 0


GOALS = Shelf("goals", Goal, 200)
NOTEBOOK = Shelf("notes", Jotting, 100)
QUESTIONS = Shelf("questions", Jotting, 20)
READ = Shelf("read", Shelved, 1000)
"""The answers and the inbox's documents that it has dealt with."""

RECIPE_RECORDS = Shelf("recipe_records", RecipeRecord, 100)


def pursued(goals: Iterable[Goal]) -> list[Goal]:
    """Without the rests, and the reports that code wrote."""
    return [goal for goal in goals if goal.outcome != "rested" and goal.kind != "diagnosis"]
