"""Stressors. Each is a measured condition: it arises, grows while it holds, and goes only when it no longer does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Literal

from stillhouse.heartbeat.goals import IN_VAIN, Goal, pursued
from stillhouse.store.database import Database
from stillhouse.store.shelf import Shelf, Shelved

MOST_AT_ONCE = 5
FIRST_WEIGHT = 0.2
WEIGHT_A_DAY = 0.2
STRAINED = 1.2
CRISIS = 2.4  # One stressor weighs 1 at most, so it takes two to strain and three for a crisis.
IN_A_ROW = 3
LATELY = 5
UNHEARD_AFTER = timedelta(days=2)

Kind = Literal["ill_health", "rule_breach", "repeated_failure", "futility", "invisibility", "purposelessness"]
Level = Literal["calm", "strained", "crisis"]


class Stressor(Shelved):
    id: Kind
    since: datetime
    measured: str

    def weight(self, now: datetime) -> float:
        return round(min(FIRST_WEIGHT + WEIGHT_A_DAY * max((now - self.since) / timedelta(days=1), 0), 1), 2)


STRESSORS = Shelf("stressors", Stressor, MOST_AT_ONCE)


@dataclass(frozen=True)
class Measurements:
    """All from the stores. No word of the model's is among them."""

    goals: Sequence[Goal]
    """Newest first."""

    helped_at: datetime | None
    """When the owner last answered a request."""

    unanswered: int
    """Requests and proposals that have waited for `UNHEARD_AFTER`."""

    unnoticed: int
    """How many of the last published texts in a row drew no vote and no reply."""

    rules_broken: int
    """In how many of the last answers."""

    has_purpose: bool
    problems: Sequence[str]


def conditions(found: Measurements) -> Iterator[tuple[Kind, str]]:
    """Those that hold, the gravest first."""
    goals = pursued(found.goals)
    since_help = [goal for goal in goals if not found.helped_at or goal.at > found.helped_at]

    def since(ends: Callable[[Goal], bool]) -> list[Goal]:
        return list(takewhile(lambda goal: not ends(goal), since_help))

    if found.problems:
        yield "ill_health", " ".join(found.problems)
    refused = sum(goal.outcome == "refused" for goal in goals[:LATELY])
    if refused:
        yield "rule_breach", f"{refused} of the last {LATELY} goals broke their contract."
    elif found.rules_broken >= 2:
        yield "rule_breach", f"{found.rules_broken} of the last {LATELY} answers broke a rule."
    failed = sum(goal.went_wrong for goal in since(lambda goal: goal.outcome in ("fruitful", "waiting", "fruitless")))
    if failed >= IN_A_ROW:
        yield "repeated_failure", f"{failed} goals have failed since one last ran to its end."
    in_vain = sum(g.outcome in IN_VAIN for g in since(lambda goal: goal.outcome == "fruitful"))
    if in_vain >= IN_A_ROW:
        yield "futility", f"{in_vain} goals have come to nothing since one last bore fruit."
    if found.unanswered >= 2:
        yield "invisibility", f"{found.unanswered} requests or proposals have waited for over two days."
    elif found.unnoticed >= LATELY:
        yield "invisibility", f"The last {found.unnoticed} published texts drew no vote and no reply."
    if not found.has_purpose:
        yield "purposelessness", "There is no long-term goal in goals.md, and no task from the owner."


def measure(database: Database, found: Measurements, now: datetime) -> list[Stressor]:
    """The only code that writes stressors. A sixth waits for one of the five to clear."""
    holding = dict(conditions(found))
    kept = dict[Kind, Stressor]()
    for stressor in STRESSORS.latest(database):
        if stressor.id in holding:
            kept[stressor.id] = stressor.model_copy(update={"measured": holding[stressor.id]})
        else:
            STRESSORS.remove(database, stressor.id)
            database.count({f"stressors.cleared.{stressor.id}": 1})
    for kind in [kind for kind in holding if kind not in kept][: MOST_AT_ONCE - len(kept)]:
        kept[kind] = Stressor(id=kind, since=now, measured=holding[kind])
        database.count({f"stressors.arose.{kind}": 1})
    for stressor in kept.values():
        STRESSORS.put(database, stressor)
    return [kept[kind] for kind in holding if kind in kept]


def load_of(stressors: Sequence[Stressor], now: datetime) -> float:
    return round(sum(stressor.weight(now) for stressor in stressors), 2)


def level_of(load: float) -> Level:
    return "crisis" if load >= CRISIS else "strained" if load >= STRAINED else "calm"
