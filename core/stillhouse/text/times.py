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


def parse_time(value: object) -> datetime:
    """For what a program wrote, which is in UTC unless it says otherwise."""
    return written_time(value).replace(tzinfo=UTC)


def written_time(value: object, *, day_first: bool | None = None) -> datetime:
    """ISO 8601, Unix time, or a date that can be read in only one way. In UTC if it names a zone, and else naive."""
    if isinstance(value, str):
        value = _written(one_line(plain(value[:100])), day_first)
    try:
        time = _DATETIME.validate_python(value)
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError):
        raise ValueError(f"not a time that can be read; {_HOW}") from None
    # A spreadsheet's day, or a year.
    if time.year == 1970 and time.replace(tzinfo=UTC).timestamp() and not isinstance(value, datetime):
        raise ValueError(f"a number that is too small for Unix time; {_HOW}")
    return time


def local_time(written: datetime) -> datetime:
    """A naive time is in this machine's zone. Only a bare date may be midnight in UTC, by which `day_of` knows it."""
    if written.tzinfo or written.time() == datetime.min.time():
        return written.replace(tzinfo=written.tzinfo or UTC)
    try:
        time = written.astimezone(UTC)
    except (ValueError, OverflowError):  # At either end of the calendar.
        return written.replace(tzinfo=UTC)
    return time.replace(microsecond=1) if time.time() == datetime.min.time() else time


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
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
        )
        if first == second and isinstance(first, datetime):
            return first
    return text


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation can stand for several")
    return offset
