"""The days that English words such as "yesterday" or "last March" stand for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from stillhouse.text.english import MONTHS, ONE_TO_TWELVE, WEEKDAYS

_COUNTS = {"a": 1, "a couple of": 2, "a few": 3} | {word: n for n, word in enumerate(ONE_TO_TWELVE[:10], 1)}
_DAYS_IN = {"day": 1, "week": 7, "month": 30, "year": 365}
_STEPS = {"yesterday": -1, "last": -1, "today": 0, "tonight": 0, "this": 0, "tomorrow": 1, "next": 1}
_ABSOLUTE = ("iso", "month", "digits", "year")
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_UNIT = "|".join(_DAYS_IN)
_MONTH = f"(?-i:{'|'.join(map(str.title, MONTHS))})"  # Or "this may hurt" would name one.
_PERIOD = re.compile(
    r"\b(?:(?P<iso>\d{4}-\d\d-\d\d)"
    r"|(?<!day after )(?<!day before )(?<!from )(?P<near>yesterday|today|tonight|tomorrow)"
    rf"|(?<![.,-])(?<!half )(?<!ty )(?P<ago>{_COUNT}) (?P<ago_unit>{_UNIT})s? ago"
    rf"|the (?:past|last) (?:(?P<past>{_COUNT}) )?(?<!last )(?P<past_unit>{_UNIT})s?(?! of\b)"
    rf"|(?<!the )(?P<step>last|this|next) (?P<named>week(?:end)?|month|year|{'|'.join(WEEKDAYS)}|{_MONTH})(?! of\b)"
    rf"|(?:(?:in|during|from|for|of) |(?={_MONTH} [12]\d{{3}}))"
    rf"(?P<month>{_MONTH})(?! \d\d?\b)(?: (?P<of_year>[12]\d{{3}}))?"
    r"|(?P<digits>(?:19|20)\d\d[-./](?:0[1-9]|1[0-2])|(?<![\d./])(?:0?[1-9]|1[0-2])[./](?:19|20)\d\d)(?![-./]\d)"
    r"|(?:in|during) (?P<year>[12]\d{3})(?![-./]\d))\b",
    re.IGNORECASE,
)

Days = tuple[date, date]


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    said_from: int
    said_up_to: int
    """Where its words are in the text."""
    is_relative: bool

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} to {self.last}"


def day_of(moment: datetime) -> date:
    """In this machine's zone. A bare date is stored as midnight in UTC, and must stay that day everywhere."""
    moment = moment.astimezone(UTC)
    return moment.date() if moment.time() == time.min or moment.year < 1970 else moment.astimezone().date()


def periods_in(text: str, today: date) -> Iterator[Period]:
    for found in _PERIOD.finditer(text):
        said = {name: words.casefold() for name, words in found.groupdict().items() if words}
        with suppress(ValueError, OverflowError, KeyError):  # No calendar has that day.
            yield Period(*_days(said, today), *found.span(), said.keys().isdisjoint(_ABSOLUTE))


def with_dates(text: str, written_on: date) -> str:
    """With its date after each "tomorrow" and the like, since a small model cannot count days."""
    for period in reversed([period for period in periods_in(text, written_on) if period.is_relative]):
        text = f"{text[: period.said_up_to]} ({period}){text[period.said_up_to :]}"
    return text


def _days(said: dict[str, str], today: date) -> Days:
    if "iso" in said:
        return _around(date.fromisoformat(said["iso"]), 0)
    if "near" in said:
        return _around(today + timedelta(_STEPS[said["near"]]), 0)
    if "ago" in said:
        unit = _DAYS_IN[said["ago_unit"]]
        return _around(today - timedelta(_count(said["ago"]) * unit), unit // 2)
    if "past_unit" in said:
        return today - timedelta(_count(said.get("past", "a")) * _DAYS_IN[said["past_unit"]]), today
    if "step" in said:
        return _stepped(said["named"], _STEPS[said["step"]], today)
    if "digits" in said:
        month, year = sorted(map(int, re.findall(r"\d+", said["digits"])))
        return _month(year, month)
    if "month" in said:
        month = MONTHS.index(said["month"]) + 1
        return _month(int(said.get("of_year", today.year - (month > today.month))), month)
    return _year(int(said["year"]))


def _stepped(named: str, step: int, today: date) -> Days:
    monday = today - timedelta(today.weekday() - 7 * step)
    if named in ("week", "weekend"):
        return monday + timedelta(5 if named == "weekend" else 0), monday + timedelta(6)
    if named == "month":
        return _month(today.year, today.month + step)
    if named == "year":
        return _year(today.year + step)
    if named in WEEKDAYS:
        return _around(today + timedelta(_distance(WEEKDAYS.index(named) - today.weekday(), step, 7)), 0)
    return _month(today.year, today.month + _distance(MONTHS.index(named) + 1 - today.month, step, 12))


def _distance(ahead: int, step: int, cycle: int) -> int:
    """To the nearest such day or month in the direction of the step."""
    return step * ((step * ahead) % cycle or cycle) if step else ahead


def _count(words: str) -> int:
    return _COUNTS.get(words) or int(words)


def _around(day: date, slack: int) -> Days:
    return day - timedelta(slack), day + timedelta(slack)


def _month(year: int, month: int) -> Days:
    """A month beyond 1 to 12 is in another year."""
    first, following = (date(year + (number - 1) // 12, (number - 1) % 12 + 1, 1) for number in (month, month + 1))
    return first, following - timedelta(1)


def _year(year: int) -> Days:
    return date(year, 1, 1), date(year, 12, 31)
