"""What has been said or written since the last look, a sentence at a time, with whose words it is."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from stillhouse.brief.wording import with_afterthoughts
from stillhouse.importing import lines_in
from stillhouse.memory.documents import Change
from stillhouse.memory.episode import shown_name
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.persona.actions import Actions
from stillhouse.store.records import Record
from stillhouse.text.lines import Kind
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import sentence_ends, sentences
from stillhouse.text.speech import read_message

STILL_NEW = timedelta(days=30)
LONGEST_SENTENCE = 500
FILES_IN_A_FLOOD = 50

Form = Literal["chat", "note", "file", "event", "mail"]


class Said(NamedTuple):
    text: str
    form: Form
    episode: str
    at: datetime
    day: date
    """From which its "tomorrow" counts."""
    origin: str
    """Its file or its sender."""
    is_owners: bool
    by: str = ""
    """Its document, or the answer that it got."""
    is_stated: bool = True
    is_removed: bool = False


class Place(Record):
    """How far the log and the files' changes have been read."""

    seq: int = 0
    change: int = 0


class News(NamedTuple):
    said: list[Said]
    place: Place
    is_a_flood: bool
    """So many files came at once that they were imported, and not just written."""


def news_since(memory: Memory, place: Place, now: datetime) -> News:
    changes = memory.documents.changes_after(place.change)
    head = memory.episodes.head().seq
    episodes = memory.episodes.private_after(place.seq, now - STILL_NEW)
    said = [it for logged in filter(None, map(memory.episodes.load, episodes)) for it in said_in(memory, logged)]
    said += [it for change in changes.values() for it in _changed(memory, change)]
    reached = Place(seq=head, change=max(changes, default=place.change))
    return News(sorted(said, key=lambda it: it.at), reached, len(changes) > FILES_IN_A_FLOOD)


def said_in(memory: Memory, logged: Logged) -> Iterator[Said]:
    """Of a chat, only what the owner typed and meant. A letter is nobody's order, whoever sent it."""
    episode = logged.episode
    is_owners = episode.source_type == "owner"
    blank = Said("", "note", logged.id, logged.at, day_of(logged.at), "", is_owners, episode.details.get("answer", ""))
    if episode.kind == "mail" and not is_owners:
        sender = ", ".join(map(shown_name, episode.authors))
        yield blank._replace(text=episode.text, form="mail", origin=sender)
    elif episode.kind in ("chat", "note", "text") and is_owners:
        actions = Actions(memory.database)
        # The record of its answer has the message whole, with what it quoted.
        whole = memory.episodes.load(actions.get(blank.by).episode) if actions.has(blank.by) else None
        for passage in whole.episode.passages[:1] if whole else (it for it in episode.passages if it.voice == "owner"):
            yield from typed_in(passage.text, blank._replace(form="chat" if episode.kind == "chat" else "note"))


def typed_in(message: str, blank: Said) -> Iterator[Said]:
    """The sentences that they began themselves. One may go on to quote a title."""
    speech = read_message(message)
    stated = set()
    typed = []
    for start, end in pairwise([0, *sentence_ends(message)]):
        moods = [part.mood for part in speech.parts if part.start < end and part.end > start]
        if moods and moods[0] != "quotation" and "supposition" not in moods:
            typed.append(message[start:end].strip())
            stated |= {typed[-1]} if set(moods) == {"statement"} else set()
    return (blank._replace(text=text, is_stated=text in stated) for text in _short(with_afterthoughts(typed)))


def _changed(memory: Memory, change: Change) -> Iterator[Said]:
    """An edit replaces a whole part, most of which is no news."""
    version = memory.documents.find(change.document)
    if version is None or version.records or change.action == "removed":
        return
    old, new = (
        list(_written(change, list(filter(None, map(memory.episodes.load, parts))), version.about.format))
        for parts in (change.removed, change.added)
    )
    gone = Counter(it.text for it in old) - Counter(it.text for it in new)
    come = Counter(it.text for it in new) - Counter(it.text for it in old)
    yield from (it._replace(is_removed=True) for it in old if it.text in gone)
    yield from (it for it in new if it.text in come)


def _written(change: Change, parts: Sequence[Logged], format: str) -> Iterator[Said]:
    def said(text: str, form: Form, part: Logged) -> Said:
        day = day_of(part.at if change.action == "added" or part.episode.dated else change.at)
        return Said(
            text, form, part.id, change.at, day, change.name, part.episode.source_type == "owner", change.document
        )

    lines = [(part, line) for part in parts for line in lines_in(part.episode)]
    if format != "ics":
        for part, line in (it for it in lines if it[1].kind is not Kind.HEADER and not it[1].text.startswith(">")):
            is_whole = line.kind in (Kind.ITEM, Kind.ROW)
            yield from (
                said(it, "file", part) for it in _short([line.text.strip()] if is_whole else sentences(line.text))
            )
        return
    events = [0]
    for _, line in lines:
        events.append(events[-1] + (line.kind is Kind.HEADING))
    for _, run in groupby(zip(events[1:], lines, strict=True), lambda it: it[0]):
        event = [it for _, it in run]
        yield said("\n".join(line.text for _, line in event), "event", event[0][0])


def _short(texts: Sequence[str]) -> Iterator[str]:
    return (text for text in texts if 0 < len(text) <= LONGEST_SENTENCE)
