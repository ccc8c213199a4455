"""The day that a sentence looks ahead to, as in "by Friday" or "on 14 March"."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from stillhouse.text.english import MONTHS, ONE_TO_TWELVE, WEEKDAYS

FARTHEST_WITHOUT_A_YEAR = timedelta(days=270)
"""Beyond this, "2 February" is the one that has just gone."""
NEAR = timedelta(days=60)
"""6/12 may have the day or the month first. It is read if only one of the two is this near."""

_WEEKDAY = rf"(?:{'|'.join(WEEKDAYS)}|tues|weds|thurs?|fri|(?-i:Mon|Tue|Wed|Thu))"
_BEFORE_A_DATE = rf"(?:{_WEEKDAY}|mon|tue|wed|thu|sat|sun)"
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS if name != "may") + "|sept|(?-i:May)"
_NTH = r"\d\d?(?:st|nd|rd|th)"
# The library would also find a date in "we may" and in "3 sat navs", so it is given only these.
_DAY = re.compile(
    r"(?:\b(?P<word>on|by|for|before|until|from|due(?: on| by)?):? )?(?<![\w/.-])(?<!last )(?<!every )(?:"
    rf"(?P<named>{_BEFORE_A_DATE},? )?(?:the )?(?P<dated>\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|\d\d?/\d\d?"
    rf"|(?:(?:{_NTH}|\d\d?)(?: of)? (?:{_MONTH})|(?:{_MONTH}) (?:{_NTH}|\d\d?))(?:,? \d{{4}})?)"
    rf"|(?:(?:next |this )?{_BEFORE_A_DATE},? (?:the )?|the )(?P<nth>{_NTH})"
    r"(?! (?!to\b|at\b|and\b|or\b|about\b|that\b|I\b|we\b)\w)"
    rf"|(?P<week>{_WEEKDAY}) next week|(?:this (?:coming )?)?(?P<weekday>{_WEEKDAY})(?:['’]s)?"
    r"|(?P<said>the day after tomorrow|(?:this|at the|the) weekend|(?:the )?end of (?:the|this) (?:week|month)|tonight"
    r"|this (?:morning|afternoon|evening))"
    rf"|(?P<near>today|tomorrow|tmrw|next (?:week|month|{_WEEKDAY})"
    rf"|in (?:\d{{1,3}}|an?|{'|'.join(ONE_TO_TWELVE)}) (?:hour|day|week|month)s?))\b(?![/-]\d)",
    re.IGNORECASE,
)
_AS_THE_LIBRARY_SAYS = {
    "after tomorrow": "in 2 days",
    "weekend": "Saturday",
    "week": "Friday",
    "month": "next month",
    "night": "today",
    "this": "today",
}


class Day(NamedTuple):
    day: date
    start: int
    end: int
    word: str
    """The one before it, such as "by"."""
    is_relative: bool


def days_in(text: str, today: date) -> Iterator[Day]:
    for found in _DAY.finditer(text):
        day = _day(found, today)
        if day:
            yield Day(day, *found.span(), (found["word"] or "").lower(), not found["dated"])


def in_words(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B} {day.year}"


def _day(found: re.Match[str], today: date) -> date | None:
    if found["dated"] and "/" in found["dated"]:
        is_a_date = found["word"] or found["named"] or found["dated"].count("/") > 1  # And no fraction.
        readings = {_dated(found["dated"], today, order) for order in ("DMY", "MDY") if is_a_date} - {None}
        near = {day for day in readings if day and abs(day - today) <= NEAR}
        return next((days.pop() for days in (readings, near) if len(days) == 1), None)
    if found["dated"]:
        return _dated(found["dated"], today, "YMD" if "-" in found["dated"] else "DMY")
    if found["week"]:
        return _parsed(_in_full(found["week"]), today + timedelta(days=6 - today.weekday()))
    if found["nth"]:
        months = (today, (today.replace(day=1) + timedelta(days=31)))
        return next(
            (it for month in months if (it := _parsed(f"{found['nth']} {month:%B %Y}", today)) and it >= today), None
        )
    said = (found["said"] or "").lower()
    words = next((ours for theirs, ours in _AS_THE_LIBRARY_SAYS.items() if theirs in said), "")
    day = _parsed(
        words or _in_full(found["weekday"] or found["near"]), today - timedelta(days=words in ("Saturday", "Friday"))
    )
    return day.replace(day=1) - timedelta(days=1) if day and words == "next month" else day


def _dated(words: str, today: date, order: str) -> date | None:
    day = _parsed(words, today - timedelta(days=1), order)
    is_gone = day and not re.search(r"\d{4}", words) and day - today > FARTHEST_WITHOUT_A_YEAR
    return day - relativedelta(years=1) if day and is_gone else day


def _in_full(words: str) -> str:
    short = words.lower()[:3]
    return "tomorrow" if short == "tmr" else next((name for name in WEEKDAYS if name.startswith(short)), words)


def _parsed(words: str, today: date, order: str = "DMY") -> date | None:
    import dateparser

    settings = {"RELATIVE_BASE": datetime.combine(today, time(0, 1)), "PREFER_DATES_FROM": "future"}
    found = dateparser.parse(words, languages=["en"], settings=settings | {"DATE_ORDER": order})
    return found.date() if found else None
