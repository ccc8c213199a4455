"""WhatsApp's exported chat, from iOS or Android. Its times name no zone."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stillhouse.importing.files import File, decoded
from stillhouse.importing.lines import TOO_LONG, Unreadable, lines_of
from stillhouse.importing.readers.items import (
    Doubt,
    Item,
    Message,
    Reader,
    Skipped,
)
from stillhouse.text.times import day_comes_first, written_time

_MARK = "\u200e"
_DATE = r"[\ufeff\u200e\u200f]*\[?(?P<date>\d{1,4}[./-] ?\d\d?[./-] ?\d{1,4})"
_STAMP = re.compile(
    rf"{_DATE}\.?,? (?:klo |kl\. |à |um )?(?P<early>[上下]午|오[전후] )?(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)"
    r"\s?(?P<half>[ap]\.?\s?m\.?|da (?:manhã|madrugada|tarde|noite))?(?:\] | - )",
    re.IGNORECASE,
)
_AFTERNOON = re.compile("^p|下午|오후|tarde|noite", re.IGNORECASE)
_ITS_NAME = re.compile("whatsapp|^_chat", re.IGNORECASE)
_ATTACHED = re.compile(r"<attached: ([^<>\n]{1,300})>|: ([^:\n]{1,200}) \(file attached\)")
_AUTHOR = re.compile(r"([^:\n]{1,80}): ")
_NOTICE = re.compile(r'^[^"]*"[^"]*$|“[^”]*$| (?:changed|created|added|removed|pinned|turned) ')
_PLACEHOLDER = re.compile(
    rf"{_MARK}<[^<>\n]{{1,300}}>|<(?:attached: [^<>\n]{{1,300}}|Media omitted|This message was edited)>"
    rf"|{_MARK}\w{{1,20}} omitted|^[^\n]{{1,200}} \(file attached\)"
    r"|^(?:This message was deleted|You deleted this message|null)$"
)


def _recognises(file: File) -> bool:
    """A diary may have such stamps too, but in it nobody speaks twice, or its years come first."""
    lines = file.start.lstrip().splitlines()[:200] or [""]
    if _ITS_NAME.search(file.place.name):
        return bool(re.match(_DATE, lines[0]))
    stamps = list(filter(None, map(_STAMP.match, lines))) if _STAMP.match(lines[0]) else []
    authors = [author[1] for author in (_AUTHOR.match(it.string, it.end()) for it in stamps) if author]
    is_a_talk = len(authors) * 2 > len(stamps) and 1 < len(set(authors)) < len(authors)
    has_its_marks = bool(stamps) and (
        stamps[0][0].endswith("] ") or "<Media omitted>" in file.start or "end-to-end" in file.start
    )
    return bool(authors) and not stamps[0]["date"][:4].isdigit() and (is_a_talk or has_its_marks)


def _is_attached(chat: File, other: str) -> bool:
    return bool(re.fullmatch(r"0\d{7}-[^/]*|DOC-\d{8}-[^/]*", other)) or other in _attachments(chat)


@lru_cache(8)
def _attachments(chat: File) -> set[str]:
    with chat.open_text() as text:
        found = (match for line in lines_of(text) for match in _ATTACHED.finditer(line or ""))
        return {(match[1] or match[2]).strip(_MARK) for match in found}


def _read(file: File) -> Iterator[Item]:
    if not _STAMP.match(file.start.lstrip()):
        raise ValueError("is a WhatsApp chat whose times cannot be read; set the phone to English, and export it again")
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
    part_of_day = stamp["half"] or stamp["early"]
    half = "" if not part_of_day else " pm" if _AFTERNOON.search(part_of_day) else " am"
    at = written_time(f"{stamp['date'].replace(' ', '')} {stamp['clock'].replace('.', ':')}{half}", day_first=day_first)
    name = author[1].strip(f"{_MARK}\u202a\u202c~\u202f ")
    return Message(source="WhatsApp", author=name, text=text.replace(_MARK, ""), at=at)


READER = Reader("WhatsApp", (".txt",), _recognises, _read, brings=_is_attached)
