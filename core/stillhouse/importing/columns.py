"""A table's rows as plain records, with nothing left out: its author and date, and its other columns in its text."""

import re
from collections.abc import Iterator
from contextlib import suppress

from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable, Value
from stillhouse.importing.plain import CHAT_ROLES, TIME_NAMES
from stillhouse.importing.tables import Row, read_rows
from stillhouse.text.times import day_comes_first, written_time

AUTHOR_COLUMNS = ("author", "sender", "from", "written_by", "created_by")
LOOSE_TIME_COLUMNS = ("created", "created_on", "created_time", "sent", "sent_at", "day", "when", "updated", "modified")
"""One of these dates a row only if it holds a date."""

_NUMERIC_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}")


class WholeRow(dict[str, str]):
    bare: Row
    """Earlier releases stored it like this."""
    is_a_message: bool
    """It names a sender, who is not the owner for being in the owner's table."""


def read_table(file: File) -> Iterator[Value | Unreadable]:
    rows = (item.value for item in read_rows(file) if isinstance(item, Value) and isinstance(item.value, Row))
    day_first = day_comes_first(row[name] for row in rows for name in (*TIME_NAMES, *LOOSE_TIME_COLUMNS) if name in row)
    for item in read_rows(file):
        if isinstance(item, Value) and isinstance(item.value, Row):
            yield Value(item.line, _whole(item.value, day_first))
        else:
            yield item


def _whole(row: Row, day_first: bool | None) -> WholeRow:
    author = next((name for name in AUTHOR_COLUMNS if name in row), "")
    whole = WholeRow(row, **({"author": row[author]} if author else {}))
    whole.bare = row
    whole.is_a_message = author in ("sender", "from")
    used = {"text", author, *TIME_NAMES}
    for name in (name for name in TIME_NAMES if row.get(name)):
        whole[name] = _in_order(row[name], day_first)
    for name in (name for name in LOOSE_TIME_COLUMNS if row.get(name) and not any(map(whole.get, TIME_NAMES))):
        with suppress(ValueError):
            whole["ts"] = written_time(row[name], day_first=day_first).isoformat()
            used.add(name)
    if row.get("text") and row.get("role", "").lower() not in CHAT_ROLES:
        others = [f"{row.titles[name]}: {cell}" for name, cell in row.items() if cell and name not in used]
        whole["text"] = "\n".join([*others, row["text"]])
    return whole


def _in_order(written: str, day_first: bool | None) -> str:
    """A date that could be read either way, spelt so that it cannot. Its time of day may be in another column."""
    date = _NUMERIC_DATE.match(written)
    with suppress(ValueError):
        if date:
            return f"{written_time(date[0], day_first=day_first):%Y-%m-%d}{written[date.end() :]}"
    return written
