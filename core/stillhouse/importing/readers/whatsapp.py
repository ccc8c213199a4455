"""WhatsApp's exported chat, from iOS or Android. It has no time zone, so its times are taken as UTC."""

import re
from collections.abc import Iterator

from stillhouse.importing.files import File, decoded
from stillhouse.importing.lines import TOO_LONG, Unreadable, lines_of
from stillhouse.importing.readers.items import (
    Doubt,
    Item,
    Message,
    Reader,
    Skipped,
)
from stillhouse.text.times import day_comes_first, parse_time

_MARK = "\u200e"
_STAMP = re.compile(
    r"[\ufeff\u200e\u200f]*\[?(?P<date>\d{1,4}[./-]\d\d?[./-]\d{2,4}),? "
    r"(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)\s?(?P<half>[ap]\.?\s?m\.?)?(?:\] | - )",
    re.IGNORECASE,
)
_AUTHOR = re.compile(r"([^:\n]{1,80}): ")
_NOTICE = re.compile(r'["“”]| (?:changed|created|added|removed|pinned|turned) ')
_PLACEHOLDER = re.compile(
    rf"{_MARK}<[^<>\n]{{1,300}}>|<(?:attached: [^<>\n]{{1,300}}|Media omitted|This message was edited)>"
    rf"|{_MARK}\w{{1,20}} omitted|^[^\n]{{1,200}} \(file attached\)"
    r"|^(?:This message was deleted|You deleted this message|null)$"
)


def _recognises(file: File) -> bool:
    """A diary may have such stamps too, but it has no authors, or its years come first."""
    lines = file.start.lstrip().splitlines()[:200]
    stamps = list(filter(None, map(_STAMP.match, lines)))
    if not (stamps and _STAMP.match(lines[0])):
        return False
    if re.search("whatsapp|^_chat", file.place.name, re.IGNORECASE):
        return True
    with_authors = sum(bool(_AUTHOR.match(stamp.string, stamp.end())) for stamp in stamps)
    return with_authors * 2 > len(stamps) and not stamps[0]["date"][:4].isdigit()


def _read(file: File) -> Iterator[Item]:
    day_first = day_comes_first(stamp["date"] for _, stamp, _ in _entries(file) if stamp)
    for line, stamp, text in _entries(file):
        if stamp and day_first is None:
            day_first = not stamp["half"]
            if not stamp["date"][:4].isdigit():
                yield Doubt(
                    text=f"No date shows its order, so the {'day' if day_first else 'month'} is taken as first."
                )
        try:
            yield _item(stamp, decoded(text), day_first) if stamp else Unreadable(line, TOO_LONG)
        except ValueError as error:
            yield Unreadable(line, str(error))


def _entries(file: File) -> Iterator[tuple[int, re.Match[str] | None, str]]:
    """Each one's first line, stamp and text. A line without a stamp goes on with the entry before it."""
    first = 0
    stamp = None
    parts: list[str] = []
    with file.open_text() as text:
        for number, line in enumerate(lines_of(text), 1):
            found = _STAMP.match(line) if line else None
            if line is None:
                yield number, None, ""
            elif found:
                if stamp:
                    yield first, stamp, "".join(parts)
                first, stamp, parts = number, found, [line[found.end() :]]
            else:
                parts.append(line)
    if stamp:
        yield first, stamp, "".join(parts)


def _item(stamp: re.Match[str], entry: str, day_first: bool | None) -> Item:
    author = _AUTHOR.match(entry)
    text = _PLACEHOLDER.sub("", entry[author.end() :].rstrip()) if author else ""
    if not author or _NOTICE.search(author[1]) or text.startswith(_MARK):
        return Skipped(reason="a notice, or a bot's message")
    half = f" {stamp['half'][0]}m" if stamp["half"] else ""
    at = parse_time(f"{stamp['date']} {stamp['clock'].replace('.', ':')}{half}", day_first=day_first)
    name = author[1].strip(f"{_MARK}\u202a\u202c~\u202f ")
    return Message(source="WhatsApp", author=name, text=text.replace(_MARK, ""), at=at)


READER = Reader("WhatsApp", (".txt",), _recognises, _read, brings=r"\d{8}-[^/]*|DOC-\d{8}-[^/]*")
