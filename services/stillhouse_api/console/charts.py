"""A series as an SVG that is 100 high, with one unit of width for each point."""

from dataclasses import dataclass
from datetime import date

from stillhouse.health import Measure, Series, Trends

_LABELS: dict[Measure, tuple[str, str, str]] = {
    "episodes": ("Episodes", "by when they happened", "{:,.0f}"),
    "patterns": ("Patterns", "by when they began to hold", "{:,.0f}"),
    "sameness": ("Sameness", "of each draft to recent ones, from 0 to 1", "{:.2f}"),
    "reception": ("Reception", "the score of what was published", "{:.1f}"),
    "acceptance": ("Acceptance", "of the proposals that you decided", "{:.0%}"),
    "tokens": ("Tokens", "read and written by the model", "{:,.0f}"),
}
_SHARES: tuple[Measure, ...] = ("sameness", "acceptance")


@dataclass(frozen=True)
class Point:
    x: int
    y: float
    start: date
    value: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    is_sum: bool
    overall: str
    highest: str
    zero: float
    """The height of the baseline."""
    points: list[Point]
    starts: list[date]
    days_each: int


def chart_of(trends: Trends, series: Series) -> Chart:
    title, caption, form = _LABELS[series.measure]
    known = {x: value for x, value in enumerate(series.values) if value is not None}
    low = min([0, *known.values()])
    high = 1 if series.measure in _SHARES else max([1, *known.values()])

    def height(value: float) -> float:
        return round(100 * (high - value) / (high - low), 1)

    return Chart(
        title=title,
        caption=caption,
        is_sum=series.is_sum,
        overall=form.format(series.overall or 0),
        highest=form.format(high),
        zero=height(0),
        points=[Point(x, height(value), trends.starts[x], form.format(value)) for x, value in known.items()],
        starts=trends.starts,
        days_each=trends.days_each,
    )
