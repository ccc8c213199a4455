"""A calendar, with a heading for each event or to-do. An event that repeats is told once, with its rule."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

from stillhouse.importing.files import File
from stillhouse.importing.readers.content_lines import Entry, Line, day_in_words, entries_in
from stillhouse.importing.readers.html import blocks_in
from stillhouse.importing.readers.items import Document, Item, Reader
from stillhouse.text.blocks import Block, Heading, Paragraph
from stillhouse.text.clean import one_line

_KINDS = {"VEVENT": "Event", "VTODO": "To-do", "VJOURNAL": "Journal entry"}
_TIMES = {
    "DUE": "Due",
    "COMPLETED": "Done",
    "RECURRENCE-ID": "In place of the one on",
    "EXDATE": "Except on",
    "RDATE": "Also on",
}
_TEXTS = {"LOCATION": "Where", "CATEGORIES": "Categories", "URL": "Link", "CONTACT": "Contact", "COMMENT": "Comment"}
_PEOPLE = {"ORGANIZER": "Organizer", "ATTENDEE": "Who"}
_PERIODS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year", "HOURLY": "hour"}
_DAYS = dict(zip(("MO", "TU", "WE", "TH", "FR", "SA", "SU"), calendar.day_name, strict=True))
_MONTHS = {str(number): name for number, name in enumerate(calendar.month_name)}
_PLACES = {"1": "first", "2": "second", "3": "third", "4": "fourth", "5": "fifth", "-1": "last", "-2": "second last"}
_MARKUP = re.compile(r"<br ?/?>|</(?:a|b|i|p|li|div|span)>", re.IGNORECASE)
_NOT_READ = {"VALARM": "Its reminders were not read.", "VFREEBUSY": "Its free and busy times were not read."}


def _read(file: File) -> Iterator[Item]:
    entries, left_out = entries_in(file, "a calendar")
    zone = None
    with suppress(LookupError, ValueError, OSError):
        zone = ZoneInfo(entries[0].text("X-WR-TIMEZONE"))  # Google writes UTC, and shows this.
    blocks = [block for entry in entries if entry.kind in _KINDS for block in _blocks(entry, zone)]
    left_out += sorted({_NOT_READ[entry.kind] for entry in entries if entry.kind in _NOT_READ})
    if any(entry.first("ATTACH") for entry in entries if entry.kind in _KINDS):
        left_out.append("Its attachments were not read. Save each as a file of its own.")
    title = one_line(entries[0].text("X-WR-CALNAME"))
    yield Document(name=file.name, blocks=blocks, title=title, left_out=left_out, format="ics")


def _blocks(entry: Entry, zone: tzinfo | None) -> Iterator[Block]:
    yield Heading(1, one_line(" ".join(it.text for it in entry.lines if it.name == "SUMMARY")) or _KINDS[entry.kind])
    facts = [f"{label}: {text}" for label, text in _facts(entry, zone) if text]
    if facts:
        yield Paragraph("\n".join(facts))
    for description in (line.text for line in entry.lines if line.name == "DESCRIPTION"):
        if _MARKUP.search(description):
            yield from blocks_in(description.replace("\n", "<br>"))
        else:
            yield from (Paragraph(it.strip()) for it in description.split("\n\n") if it.strip())


def _facts(entry: Entry, zone: tzinfo | None) -> Iterator[tuple[str, str]]:
    yield "When", _when(entry, zone)
    for line in entry.lines:
        if line.name in _TIMES:
            yield _TIMES[line.name], "; ".join(_time(line._replace(value=it), zone) for it in line.text.split(","))
        elif line.name in _TEXTS:
            yield _TEXTS[line.name], line.text
        elif line.name in _PEOPLE:
            yield _PEOPLE[line.name], _person(line)
        elif line.name in ("RRULE", "EXRULE"):
            yield "Repeats" if line.name == "RRULE" else "Except", _rule(line, zone)
    yield "Status", _status(entry.text("STATUS")) or ("to do" if entry.kind == "VTODO" else "")


def _when(entry: Entry, zone: tzinfo | None) -> str:
    from vobject.base import ParseError
    from vobject.icalendar import stringToDurations

    start, end = entry.first("DTSTART"), entry.first("DTEND")
    if start is None:
        return f"until {_time(end, zone)}" if end else ""
    is_all_day = len(start.text) == 8
    with suppress(ParseError, ValueError, LookupError, OverflowError):
        if not end and entry.text("DURATION"):
            later = datetime.fromisoformat(start.text) + stringToDurations(entry.text("DURATION"))[0]
            end = start._replace(value=later.isoformat())
        if end and is_all_day:  # The end is the first day after it.
            last = (datetime.fromisoformat(end.text) - timedelta(days=1)).strftime("%Y%m%d")
            end = end._replace(value=last) if last > start.text else None
    begins, ends = _time(start, zone), _time(end or start, zone)
    day = begins.partition(", ")[0]
    return begins + ("" if ends == begins else f" to {ends.removeprefix(f'{day}, ')}") + ", all day" * is_all_day


def _time(line: Line, zone: tzinfo | None) -> str:
    """One that is no time is given as it was written."""
    try:
        time = datetime.fromisoformat(line.text)
        time = time.astimezone(zone) if zone and time.tzinfo else time
    except (ValueError, OverflowError):
        return line.text
    if "T" not in line.text:
        return day_in_words(time)
    return f"{day_in_words(time)}, {time:%H:%M} {time.tzinfo or line.parameter('TZID')}".strip()


def _rule(line: Line, zone: tzinfo | None) -> str:
    parts = {name: value for name, _, value in (it.partition("=") for it in line.text.upper().split(";")) if value}
    period = _PERIODS.get(parts.get("FREQ", ""))
    if period is None:
        return line.text
    interval = parts.get("INTERVAL", "1")
    words = [f"every {period}" if interval == "1" else f"every {interval} {period}s"]
    for name, value in parts.items():
        values = value.split(",")
        match name:
            case "BYDAY":
                words.append(f"on {' and '.join(map(_weekday, values))}")
            case "BYMONTHDAY":
                words.append("on the last day" if value == "-1" else f"on day {' and '.join(values)}")
            case "BYMONTH":
                words.append(f"in {' and '.join(_MONTHS.get(it, it) for it in values)}")
            case "BYSETPOS":
                words.append(f"only the {' and '.join(_PLACES.get(it, it) for it in values)} of those days")
            case "COUNT":
                words.append(f"{value} times")
            case "UNTIL":
                words.append(f"until {_time(line._replace(value=value), zone)}")
            case _ if name not in ("FREQ", "INTERVAL", "WKST"):
                words.append(f"{name}={value}")
    return ", ".join(words)


def _weekday(written: str) -> str:
    place, day = written[:-2].lstrip("+"), _DAYS.get(written[-2:], written[-2:])
    return f"the {_PLACES.get(place, place)} {day}" if place else day


def _person(line: Line) -> str:
    address = re.sub("^mailto:", "", line.text, flags=re.IGNORECASE)
    return ", ".join(filter(None, dict.fromkeys([line.parameter("CN"), address, _status(line.parameter("PARTSTAT"))])))


def _status(written: str) -> str:
    return written.lower().replace("-", " ")


READER = Reader("calendar", (".ics",), lambda _: True, _read)
