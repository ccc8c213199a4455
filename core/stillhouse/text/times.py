"""Dates and times, however they were written."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser
from pydantic import TypeAdapter

from stillhouse.text.clean import one_line, plain

_DATETIME = TypeAdapter(datetime)
_HOW = "write it like 2026-07-20T09:30:00Z"
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[/.-](\d\d?)[/.-]\d\d")
# dateutil reads GMT+2 as two hours behind, and refuses "Thurs" and "13:30 pm".
_MISREAD = re.compile(r"(?:UTC|GMT)(?=[+-])|^(?:tues|thurs?)\b\.?,?|(?<=\b(?:1[3-9]|2[0-3]):\d\d) ?pm", re.IGNORECASE)


def parse_time(value: object, *, day_first: bool | None = None) -> datetime:
    """ISO 8601, Unix time, or a date that can be read in only one way. A time with no zone is UTC."""
    if isinstance(value, str):
        value = _written(one_line(plain(value[:100])), day_first)
    try:
        time = _DATETIME.validate_python(value)
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"not a time that can be read; {_HOW}") from None
    if time.year == 1970 and time.timestamp() and not isinstance(value, datetime):  # A spreadsheet's day, or a year.
        raise ValueError(f"a number that is too small for Unix time; {_HOW}")
    return time


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """For the dates of one file, by the first that has a number above 12. None if none has."""
    for numbers in filter(None, map(_DAY_AND_MONTH.match, dates)):
        if max(int(numbers[1]), int(numbers[2])) > 12:
            return int(numbers[1]) > 12
    return None


def _written(text: str, day_first: bool | None) -> datetime | str:
    """The text comes back if it is a number, or no whole date."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if re.fullmatch(r"[-+]?\d*\.?\d*|\d\d?[/.-]\d\d?[/.-]\d", text):
        return text
    numbers = _DAY_AND_MONTH.match(text)
    if numbers and day_first is None and "." not in numbers[0] and 12 >= int(numbers[1]) != int(numbers[2]) <= 12:
        raise ValueError(f"{text} could have the day or the month first; {_HOW}")
    is_day_first = bool(numbers) and day_first is not False
    with suppress(ValueError, ArithmeticError):
        # What a date leaves out is taken from the default, so a whole date reads the same under two.
        first, second = (
            parser.parse(_MISREAD.sub("", text), default=default, dayfirst=is_day_first, tzinfos=_zone)
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
        )
        if first == second and isinstance(first, datetime):
            return first
    return text


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise ValueError("a zone's abbreviation can stand for several")
    return offset or 0
