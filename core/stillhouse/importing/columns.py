"""Whether a CSV file is a list of texts, and then each as a plain record. Its other columns go into the text."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from stillhouse.importing.files import File
from stillhouse.importing.headers import kind_of
from stillhouse.importing.lines import Unreadable, Value
from stillhouse.importing.listings import ROWS_SAMPLED, Listing
from stillhouse.importing.plain import CHAT_ROLES, TIME_NAMES, PlainRecord
from stillhouse.text.times import day_comes_first, written_time

REMARK_COLUMNS = ("note", "notes", "comment")
TEXT_COLUMNS = ("text", "content", "body", "message", *REMARK_COLUMNS)
"""The first of these that a header has is the one that is read."""
AUTHOR_COLUMNS = ("author", "sender", "from", "written_by", "created_by")
LOOSE_TIME_COLUMNS = ("created", "created_on", "created_time", "sent", "sent_at", "day", "when", "updated", "modified")
"""One of these dates a row only if it holds a date."""
MOST_ODD_ROWS = 0.2
FEWEST_WORDS = 4

_TIME_COLUMNS = (*TIME_NAMES, *LOOSE_TIME_COLUMNS)
_NUMERIC_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}")


class WholeRow(dict[str, str]):
    bare: dict[str, str]
    """Earlier releases stored it like this."""
    is_a_message: bool
    """It has a column for its sender."""
    is_odd: bool
    """It has no text, or a date that cannot be read."""


def text_column(names: Collection[str]) -> str | None:
    return next((name for name in TEXT_COLUMNS if name in names), None)


def author_column(names: Collection[str]) -> str | None:
    """Who wrote the text. A remark on a book is not its author's, and a journey is from a place."""
    text = text_column(names)
    if not text or (text in REMARK_COLUMNS and {"title", "book", "to"}.intersection(names)):
        return None
    return next((name for name in AUTHOR_COLUMNS if name in names), None)


def is_a_list_of_texts(file: File) -> bool:
    """Only if it plainly is. Many a table of figures has a column of notes."""
    listing = Listing.of(file)
    names = listing.titles.keys()
    text = text_column(names)
    if not text:
        return False
    sample = list(islice(_whole_rows(listing, text), ROWS_SAMPLED))
    rows = [item.value for item in sample if isinstance(item, Value) and isinstance(item.value, WholeRow)]
    if any(row.get("role", "").lower() in CHAT_ROLES for row in rows) or names >= {"role", "content"}:
        return True
    texts = [row.bare["text"] for row in rows if not row.is_odd]
    if not texts or len(texts) < (1 - MOST_ODD_ROWS) * len(sample):
        return False
    if text == "text" or author_column(names):
        return True
    if names <= {text, "", *_TIME_COLUMNS}:
        return any(kind_of(it) == "words" for it in texts)
    return text not in REMARK_COLUMNS and len(" ".join(texts).split()) >= FEWEST_WORDS * len(texts)


def read_table(file: File) -> Iterator[Value | Unreadable]:
    """Only for a list of texts."""
    listing = Listing.of(file)
    return _whole_rows(listing, text_column(listing.titles) or "text")


def _whole_rows(listing: Listing, text: str) -> Iterator[Value | Unreadable]:
    dated = [name for name in _TIME_COLUMNS if name in listing.titles]
    rows = (item.value for item in listing.records() if isinstance(item, Value) and isinstance(item.value, dict))
    day_first = day_comes_first(row[name] for row in rows for name in dated) if dated else None
    for item in listing.records():
        if isinstance(item, Value) and isinstance(item.value, dict):
            yield Value(item.line, _whole(item.value, listing.titles, text, day_first))
        else:
            yield item


def _whole(row: dict[str, str], titles: dict[str, str], text: str, day_first: bool | None) -> WholeRow:
    author = author_column(row)
    times = {name: _in_order(row[name], day_first) for name in TIME_NAMES if row.get(name)}
    is_misdated = not _is_a_time(times)
    used = {text, author, *(() if is_misdated else times)}
    for name in (name for name in LOOSE_TIME_COLUMNS if row.get(name) and not times):
        with suppress(ValueError):
            times = {"ts": written_time(row[name], day_first=day_first).isoformat()}
            used.add(name)
    whole = WholeRow({} if is_misdated else times, author=row[author] if author else "")
    whole.bare = row | {"text": row[text]}
    whole.is_a_message = author in ("sender", "from")
    whole.is_odd = is_misdated or not row[text]
    if row.get("role", "").lower() in CHAT_ROLES or (text == "content" and "role" in row):
        whole |= {"role": row["role"], "content": row[text], "name": row.get("name") or whole["author"]}
        return whole
    others = [f"{titles[name]}: {cell}" for name, cell in row.items() if cell and not (row[text] and name in used)]
    whole["text"] = "\n".join([*others, row[text]])
    return whole


def _is_a_time(times: dict[str, str]) -> bool:
    try:
        return not times or bool(PlainRecord.model_validate(times | {"text": ""}))
    except ValueError:
        return False


def _in_order(written: str, day_first: bool | None) -> str:
    """A date that could be read either way, spelt so that it cannot. Its time of day may be in another column."""
    date = _NUMERIC_DATE.match(written)
    with suppress(ValueError):
        if date:
            return f"{written_time(date[0], day_first=day_first):%Y-%m-%d}{written[date.end() :]}"
    return written
