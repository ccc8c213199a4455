"""How a home has gone over time. Days are local, as the schedule's are."""

import math
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from stillhouse.workspace import Workspace

MOST_POINTS = 60
FEWEST_DAYS = 14

Measure = Literal["episodes", "patterns", "sameness", "reception", "acceptance", "tokens"]

# Each gives a time and a value.
_SAMPLES: dict[Measure, str] = {
    "episodes": "SELECT at, 1 AS value FROM episodes WHERE use = 'experience'",
    "patterns": "SELECT valid_from AS at, 1 AS value FROM patterns",
    "sameness": "SELECT created_at AS at, json_extract(record, '$.sameness') AS value FROM drafts",
    "reception": "SELECT changed_at AS at, json_extract(record, '$.reception.score') AS value FROM drafts "
    "WHERE status = 'published'",
    "acceptance": "SELECT json_extract(record, '$.created_at') AS at, status = 'approved' AS value FROM proposals "
    "WHERE status IN ('approved', 'rejected', 'rolled_back')",
    "tokens": "SELECT clock AS at, amount AS value FROM runs CROSS JOIN counts ON run = id "
    "WHERE name IN ('prompt_tokens', 'reply_tokens')",
}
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


def trends(workspace: Workspace, days: int | None) -> Trends:
    """Of the last `days` days, or of the home's whole life."""
    today = workspace.clock().astimezone().date()
    daily = {measure: _by_age(workspace, samples, today) for measure, samples in _SAMPLES.items()}
    days = days or max([FEWEST_DAYS, *(age + 1 for by_age in daily.values() for age in by_age)])
    width = math.ceil(days / MOST_POINTS)
    spans = [range(start, min(start + width, days)) for start in range(0, days, width)][::-1]

    def value(measure: Measure, ages: range) -> float | None:
        found = [sample for age, sample in daily[measure].items() if age in ages]
        total = sum(total for total, _ in found)
        count = sum(count for _, count in found)
        return None if not count else total if measure in _SUMMED else total / count

    series = [Series(m, m in _SUMMED, [value(m, ages) for ages in spans], value(m, range(days))) for m in _SAMPLES]
    return Trends([today - timedelta(days=ages[-1]) for ages in spans], width, series)


def _by_age(workspace: Workspace, samples: str, today: date) -> dict[int, tuple[float, int]]:
    rows = workspace.database.rows(
        f"SELECT date(at, 'localtime') AS day, total(value), count(value) FROM ({samples}) "
        "WHERE value NOT NULL GROUP BY day HAVING day BETWEEN '1970' AND ?",
        today.isoformat(),
    )
    return {(today - date.fromisoformat(day)).days: (total, count) for day, total, count in rows}
