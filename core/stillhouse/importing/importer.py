"""`import`: reads each file, and hands what it holds to the `Filer` in batches."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from itertools import count, groupby
from pathlib import Path

from pydantic import TypeAdapter

from stillhouse.errors import first_problem
from stillhouse.importing.archives import DAMAGE
from stillhouse.importing.episodes import MAX_EPISODE_CHARACTERS, arrival_of, from_conversation, from_message
from stillhouse.importing.filer import Emptied, Entry, Filer, Listing, Read, Record, Unchanged
from stillhouse.importing.files import Disk
from stillhouse.importing.finding import Input
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import Conversation, Document, Doubt, Item, Message, Reader, Skipped
from stillhouse.importing.records import NO_SPEECH, RecordReader
from stillhouse.importing.report import MAX_LISTED_PROBLEMS, ImportReport
from stillhouse.importing.syncing import InHome, content_id, key_within
from stillhouse.importing.terms import Terms
from stillhouse.memory.episode import Episode
from stillhouse.memory.memory import Memory
from stillhouse.progress import Progress, no_progress
from stillhouse.store.records import digest
from stillhouse.text.words import words

BATCH_CHARACTERS = 2_000_000
BATCH_ENTRIES = 500
MOST_SEALED_BYTES = 200_000_000
MEGABYTE = 1_000_000
FEWEST_MEGABYTES_SHOWN = 5
NOT_YOUR_MAIL = (
    "Some mail bears your name or address, and is kept as an outsider's. "
    "A letter is yours only if `--me` gives its address and it went out from this mailbox."
)


@dataclass
class Importer:
    memory: Memory
    home: Path
    clock: Callable[[], datetime]
    terms: Terms
    secrets: Sequence[str]
    report: ImportReport = field(default_factory=ImportReport)
    on_batch: Callable[[Sequence[str]], object] = lambda _: None
    """Is shown the ids of all that is read, new or not."""
    _bytes_done: int = 0
    _reading: Input | None = None

    def run(self, inputs: Sequence[Input], progress: Progress = no_progress) -> ImportReport:
        filer = Filer(self.memory, self.clock, self.terms, self.report)
        megabytes = sum(item.file.size for item in inputs) // MEGABYTE
        for origins, group in groupby(inputs, key=filer.marking.imports_of):
            for batch in _batches(entry for item in group for entry in self._entries(item)):
                self.on_batch(filer.store(batch, origins))
                if megabytes >= FEWEST_MEGABYTES_SHOWN:
                    done = self._bytes_done + (self._reading.file.position if self._reading else 0)
                    progress("Reading megabytes", done // MEGABYTE, megabytes)
        if not self.terms.dry_run:
            counts = {"import.bad_lines": self.report.bad_lines, "import.passed_over": self.report.passed_over}
            self.memory.database.count(counts)
        return self.report

    @cached_property
    def _in_home(self) -> InHome:
        return InHome(self.home)

    def _entries(self, item: Input) -> Iterator[Entry]:
        file = item.file
        key = self._in_home(file.key) or key_within(item.origin.id if item.origin else "", file.label)
        self._reading = item
        self.report.read_as(item.format)
        try:
            if isinstance(item.how, Reader) or item.how == "items":
                yield from self._from_a_reader(item, key)
            else:
                yield from self._from_records(item, key)
        except (*DAMAGE, OSError) as error:
            self.report.bad_line(file.label, 1, _damage(error))
        if file.older_encoding:
            self.report.encodings[file.label] = file.older_encoding
        self._bytes_done += file.size
        self._reading = None

    def _from_records(self, item: Input, key: str) -> Iterator[Entry]:
        """A list of plain records in a folder is followed as a note is. A transcript or a log needs `sync` for that."""
        terms = self.terms
        bad_lines = self.report.bad_lines
        listing = Listing(item, key, is_first_sight=not self.memory.followed.knows(key))
        for episode in RecordReader(terms.speaker, self.secrets, self.report, self._is_from_before).episodes(item):
            if not listing.episodes:
                listing.is_followed = (
                    bool(item.file.key) and not item.file.is_packed and (terms.sync or episode.kind == "text")
                )
            yield Record(episode, listing.add(episode), listing)
        is_meant = terms.sync or not (terms.keep or item.is_named)
        # If a line could not be read, what is missing may still be meant.
        listing.is_whole = is_meant and self.report.bad_lines == bad_lines
        yield listing

    def _from_a_reader(self, item: Input, key: str) -> Iterator[Entry]:
        seal = self._seal(item)
        unchanged = self.memory.documents.sealed(key, seal) if seal else None
        if unchanged and not self.memory.episodes.lacks_any(unchanged.parts):
            yield Unchanged(item, unchanged)
            return
        listing = Listing(item, key)
        keys = (f"{key}/{number}" if number else key for number in count())
        bad_lines = self.report.bad_lines
        is_empty = True
        for found in items_in(item):
            if isinstance(found, Document):
                arrival = arrival_of(found, self.terms.speaker, next(keys), item.origin.id if item.origin else "")
                self.report.note_left_out(item.file.label, found.left_out)
                self.report.skip("an empty note", not arrival.lines)
                is_empty = is_empty and not arrival.lines
                yield from [Read(item, arrival, seal)] if arrival.lines else ()
            for episode in self._episodes_of(found, item):
                if episode.characters > MAX_EPISODE_CHARACTERS:
                    reason = f"a message has over {MAX_EPISODE_CHARACTERS:,} characters"
                    self.report.bad_line(item.file.label, 1, reason)
                else:
                    yield Record(episode, listing.add(episode), listing)
        if listing.episodes:
            yield listing
        elif is_empty and self.report.bad_lines == bad_lines:
            yield Emptied(item, key)

    def _seal(self, item: Input) -> str:
        """A hash of all that decides what a document reads as. While that is the same, it is not read again."""
        if not (
            isinstance(item.how, Reader) and isinstance(item.file.tree, Disk) and item.file.size <= MOST_SEALED_BYTES
        ):
            return ""
        file = item.file
        content = content_id(Path(file.place))
        return digest(
            [
                content,
                _own_source(),
                item.how.read.__qualname__,
                repr((item.origin, self.terms.speaker, self.terms.public, file.name, file.named_encoding)),
            ]
        )

    def _episodes_of(self, found: Item, item: Input) -> list[Episode]:
        speaker = self.terms.speaker
        report = self.report
        match found:
            case Conversation():
                report.skip(NO_SPEECH, sum(not turn.text.strip() for turn in found.turns))
                return list(from_conversation(found, speaker))
            case Message():
                episodes = list(from_message(found, speaker))
                report.skip(NO_SPEECH, not episodes)
                is_refused = (
                    any(it.authors for it in episodes) and speaker.of_named(found.author, found.address).is_owner
                )
                if is_refused and NOT_YOUR_MAIL not in report.doubts:
                    report.doubts.append(NOT_YOUR_MAIL)
                return list(map(self._as_stored_before, episodes))
            case Skipped():
                report.skip(found.reason)
            case Doubt():
                report.doubts += [f"{item.file.label}: {found.text}"][: MAX_LISTED_PROBLEMS - len(report.doubts)]
            case Unreadable():
                report.bad_line(item.file.label, found.line, found.reason)
        return []

    def _as_stored_before(self, message: Episode) -> Episode:
        """An earlier release laid a letter in HTML out in another way, which gives the same words another id."""
        if message.kind != "mail" or not message.occurred_at or self.memory.episodes.has(message.id):
            return message
        for logged in self.memory.episodes.of_that_time(message.occurred_at):
            stored = logged.episode
            if (stored.kind, stored.authors) == ("mail", message.authors) and words(stored.text) == words(message.text):
                return stored
        return message

    def _is_from_before(self, episode: Episode) -> bool:
        return self.memory.imports.predates(episode.id)


def items_in(item: Input) -> Iterator[Item]:
    """What its reader yields, here or in the process that has uploaded it."""
    try:
        if isinstance(item.how, Reader):
            facts: dict[str, object] = {"changed_at": item.file.changed_at}
            facts |= {"is_exported": True} if item.file.is_packed else {}
            yield from (
                it.model_copy(update=facts) if isinstance(it, Document) else it for it in item.how.read(item.file)
            )
        else:
            with item.file.open() as lines:
                yield from map(item_adapter().validate_json, lines)
    except (*DAMAGE, OSError) as error:
        yield Unreadable(1, _damage(error))
    except ValueError as error:
        yield Unreadable(1, first_problem(error))


@cache
def _own_source() -> str:
    """So that a release with better readers reads each file again."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()


@cache
def item_adapter() -> TypeAdapter[Item]:
    return TypeAdapter(Item)


def _damage(error: Exception) -> str:
    return str(error) if isinstance(error, OSError) else "it is damaged, or not in its encoding; make it again"


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    for entry in entries:
        batch.append(entry)
        characters += entry.episode.characters if isinstance(entry, Record) else entry.item.file.size
        if len(batch) == BATCH_ENTRIES or characters >= BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    yield batch
