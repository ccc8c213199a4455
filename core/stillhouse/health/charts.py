"""How a home has gone over time. Days are local, as the schedule's are."""

import math
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from stillhouse.memory.memory import Memory
from stillhouse.outbox import Outbox
from stillhouse.persona.proposals import Proposals
from stillhouse.runs.runs import Runs
from stillhouse.store.database import DayTotal

MOST_POINTS = 60
FEWEST_DAYS = 14

Measure = Literal["episodes", "patterns", "sameness", "reception", "acceptance", "tokens"]

_SUMMED: tuple[Measure, ...] = ("episodes", "patterns", "tokens")


@dataclass(frozen=True)
class Series:
    measure: Measure
    is_sum: bool
    """If not, it is a mean."""
    values: list[float | None]
    overall: float | None


@dataclass(frozen=True)
class Trends:
    starts: list[date]
    days_each: int
    series: list[Series]


def trends(memory: Memory, now: datetime, days: int | None) -> Trends:
    """Of the last `days` days, or of the home's whole life."""
    today = now.astimezone().date()
    since = today - timedelta(days=days) if days else date(1970, 1, 1)
    daily = {measure: _by_age(by_day, today) for measure, by_day in _measured(memory, since).items()}
    days = days or max([FEWEST_DAYS, *(age + 1 for by_age in daily.values() for age in by_age)])
    width = math.ceil(days / MOST_POINTS)
    spans = [range(start, min(start + width, days)) for start in range(0, days, width)][::-1]

    def value(measure: Measure, ages: range) -> float | None:
        found = [sample for age, sample in daily[measure].items() if age in ages]
        total = sum(total for total, _ in found)
        count = sum(count for _, count in found)
        return None if not count else total if measure in _SUMMED else total / count

    series = [Series(m, m in _SUMMED, [value(m, ages) for ages in spans], value(m, range(days))) for m in daily]
    return Trends([today - timedelta(days=ages[-1]) for ages in spans], width, series)


def _measured(memory: Memory, since: date) -> dict[Measure, dict[date, DayTotal]]:
    outbox = Outbox(memory.database)
    return {
        "episodes": memory.episodes.by_day(since),
        "patterns": memory.patterns.by_day(since),
        "sameness": outbox.sameness_by_day(since),
        "reception": outbox.reception_by_day(since),
        "acceptance": Proposals(memory.database).acceptance_by_day(since),
        "tokens": Runs(memory.database).tokens_by_day(since),
    }


def _by_age(by_day: dict[date, DayTotal], today: date) -> dict[int, DayTotal]:
    return {(today - day).days: total for day, total in by_day.items() if day <= today}
