"""Dates and times, however they were written."""

import re
from datetime import UTC, datetime

from pydantic import TypeAdapter, ValidationError

from stillhouse.text.clean import one_line, plain

_DATETIME = TypeAdapter(datetime)
_HOW = "write it like 2026-07-20T09:30:00Z"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_WEEKDAY = r"(?:[a-z]{3,9},? )?"
_MONTH = r"(?P<month>\d\d?)"
_NAMED_MONTH = rf"(?P<month>(?:{'|'.join(_MONTHS)})[a-z]*)\.?"
_EITHER_WAY = re.compile(rf"{_DAY}[/-]{_MONTH}[/-]{_YEAR}")
_DATES = (
    re.compile(rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}"),
    re.compile(rf"{_DAY}\.{_MONTH}\.{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_DAY}[ -]{_NAMED_MONTH},?[ -]{_YEAR}", re.IGNORECASE),
    re.compile(rf"{_WEEKDAY}{_NAMED_MONTH} {_DAY},? {_YEAR}", re.IGNORECASE),
    _EITHER_WAY,
)
_CLOCK = re.compile(r",? (?:at )?(?P<hour>\d\d?)(?P<minutes>:\d\d(?::[\d.]+)?)(?: ?(?P<half>[ap])m)?", re.IGNORECASE)


def parse_time(value: object) -> datetime:
    """ISO 8601, Unix time, or a date that can be read in only one way. A time with no zone is UTC."""
    if isinstance(value, str):
        value = re.sub(r"\s*(UTC|GMT)$|\s+(?=[+-]\d\d:?\d\d$)", "", _as_iso(one_line(plain(value[:100]))))
    try:
        is_compact = isinstance(value, str) and re.fullmatch(r"\d{8}(T.*)?", value)
        time = datetime.fromisoformat(str(value)) if is_compact else _DATETIME.validate_python(value)
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValidationError, ValueError, OverflowError):
        raise ValueError(f"not a time that can be read; {_HOW}") from None
    if (
        time.year == 1970 and time.timestamp() and not re.match("1970.?0", str(value))
    ):  # A spreadsheet's day, or a year.
        raise ValueError(f"a number that is too small for Unix time; {_HOW}")
    return time


def _as_iso(written: str) -> str:
    date = next(filter(None, (form.match(written) for form in _DATES)), None)
    if not date:
        return written
    day = date["day"]
    month = date["month"]
    rest = written[date.end() :]
    if not month.isdigit():
        month = str(_MONTHS.index(month[:3].lower()) + 1)
    elif date.re is _EITHER_WAY and int(month) > 12:
        day, month = month, day
    elif date.re is _EITHER_WAY and int(month) != int(day) <= 12:
        raise ValueError(f"{date[0]} could have the day or the month first; {_HOW}")
    clock = _CLOCK.match(rest)
    if clock:
        hour = int(clock["hour"]) % 12 + 12 * (clock["half"].lower() == "p") if clock["half"] else int(clock["hour"])
        rest = f"T{hour:02}{clock['minutes']}{rest[clock.end() :]}"
    return f"{date['year']}-{month:0>2}-{day:0>2}{rest}"
