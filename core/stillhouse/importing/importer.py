"""`import`: reads each file, and stores the new episodes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from itertools import groupby
from pathlib import PurePath

from pydantic import TypeAdapter

from stillhouse.errors import first_problem
from stillhouse.importing.archives import DAMAGE
from stillhouse.importing.episodes import (
    MAX_EPISODE_CHARACTERS,
    as_first_stored,
    from_conversation,
    from_document,
    from_message,
)
from stillhouse.importing.finding import Input
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.marking import Marking
from stillhouse.importing.plain import Speaker
from stillhouse.importing.readers.items import Conversation, Document, Doubt, Item, Message, Reader, Skipped
from stillhouse.importing.records import NO_SPEECH, RecordReader
from stillhouse.importing.report import MAX_LISTED_PROBLEMS, ImportReport
from stillhouse.importing.syncing import Contents
from stillhouse.memory.episode import Episode
from stillhouse.memory.imports import Origin
from stillhouse.memory.memory import Memory
from stillhouse.progress import Progress, no_progress

BATCH_CHARACTERS = 2_000_000
BATCH_EPISODES = 500
MEGABYTE = 1_000_000
FEWEST_MEGABYTES_SHOWN = 5
NOT_YOUR_MAIL = (
    "Some mail bears your name or address, and is kept as an outsider's. "
    "A letter is yours only if `--me` gives its address and it went out from this mailbox."
)


@dataclass(frozen=True)
class Terms:
    """What the owner has said about an import."""

    speaker: Speaker = field(default_factory=Speaker)
    sync: bool = False
    dry_run: bool = False
    public: bool | None = None
    """Whether anyone may see it. None leaves that as it was: at first, private unless it is a network's record."""


@dataclass
class Importer:
    memory: Memory
    clock: Callable[[], datetime]
    terms: Terms
    secrets: Sequence[str]
    report: ImportReport = field(default_factory=ImportReport)
    on_batch: Callable[[Sequence[Episode]], object] = lambda _: None
    """Is shown all that is read, new or not."""
    contents: list[Contents] = field(default_factory=list)
    """Of each file that takes the place of its earlier self."""
    _would_be_new: set[str] = field(default_factory=set)
    _bytes_done: int = 0
    _reading: Input | None = None
    _is_followed: bool = False
    """Whether the file that is being read takes the place of its earlier self."""

    def run(self, inputs: Sequence[Input], progress: Progress = no_progress) -> ImportReport:
        megabytes = sum(item.file.size for item in inputs) // MEGABYTE
        for origins, group in groupby(inputs, key=self._marking.imports_of):
            for batch in _batches(episode for item in group for episode in self._noted(item)):
                self.on_batch(batch)
                new = self._previewed(batch) if self.terms.dry_run else self._stored(batch, origins)
                self.report.duplicates += len(batch) - len(new)
                for episode in new:
                    self.report.count(episode)
                self._count_audiences(batch)
                if megabytes >= FEWEST_MEGABYTES_SHOWN:
                    done = self._bytes_done + (self._reading.file.position if self._reading else 0)
                    progress("Reading megabytes", done // MEGABYTE, megabytes)
        if not self.terms.dry_run:
            counts = {"import.bad_lines": self.report.bad_lines, "import.passed_over": self.report.passed_over}
            self.memory.database.count(counts)
        return self.report

    def _stored(self, batch: Sequence[Episode], origins: Sequence[Origin]) -> list[Episode]:
        now = self.clock()
        with self.memory.database.transaction():
            if origins and batch:  # First, so that a crash leaves no episode that belongs to no import.
                self._marking.file(batch, origins, now)
            return [logged.episode for logged in self.memory.record(batch, now)]

    @cached_property
    def _marking(self) -> Marking:
        return Marking(self.memory, self.terms.public, is_the_owners=self.terms.speaker.is_owner)

    def _count_audiences(self, batch: Sequence[Episode]) -> None:
        public = self._marking.count_public(batch, is_stored=not self.terms.dry_run)
        self.report.public += public
        self.report.private += len(batch) - public

    def _previewed(self, batch: Sequence[Episode]) -> list[Episode]:
        by_id = {episode.id: episode for episode in batch}
        new = [name for name in by_id if name not in self._would_be_new and not self.memory.episodes.has(name)]
        self._would_be_new.update(new)
        return [by_id[name] for name in new]

    def _noted(self, item: Input) -> Iterator[Episode]:
        file = item.file
        self._reading = item
        bad_lines = self.report.bad_lines
        ids = []
        self._is_followed = self.terms.sync
        for episode in self.episodes(item):
            ids += [episode.id] if self._is_followed else []
            yield episode
        if self._is_followed and file.key:
            self.contents.append(Contents(file.key, ids, is_whole=self.report.bad_lines == bad_lines))
        if file.older_encoding:
            self.report.encodings[file.label] = file.older_encoding
        self._bytes_done += file.size
        self._reading = None

    def episodes(self, item: Input) -> Iterator[Episode]:
        self.report.read_as(item.format)
        if not (isinstance(item.how, Reader) or item.how == "items"):
            reader = RecordReader(self.terms.speaker, self.secrets, self.report, self._is_from_before)
            try:
                yield from reader.episodes(item)
            except (*DAMAGE, OSError) as error:
                self.report.bad_line(item.file.label, 1, _damage(error))
            return
        for found in items_in(item):
            for episode in self._episodes_of(found, item):
                if episode.characters > MAX_EPISODE_CHARACTERS:
                    self.report.bad_line(
                        item.file.label, 1, f"a message has over {MAX_EPISODE_CHARACTERS:,} characters"
                    )
                else:
                    yield episode

    def _episodes_of(self, found: Item, item: Input) -> list[Episode]:
        speaker = self.terms.speaker
        report = self.report
        episodes = []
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
            case Document():
                self._is_followed = True
                forms = as_first_stored(found, PurePath(item.file.name).name, speaker) if self._has_a_past else []
                episodes = list(filter(self._is_from_before, forms))[:1] or list(from_document(found, speaker))
                report.skip("an empty note", not episodes)
            case Skipped():
                report.skip(found.reason)
            case Doubt():
                report.doubts += [f"{item.file.label}: {found.text}"][: MAX_LISTED_PROBLEMS - len(report.doubts)]
            case Unreadable():
                report.bad_line(item.file.label, found.line, found.reason)
        return episodes

    @property
    def _has_a_past(self) -> bool:
        return self.memory.imports.began_after() > 0

    def _is_from_before(self, episode: Episode) -> bool:
        return self.memory.imports.predates(episode.id)


def items_in(item: Input) -> Iterator[Item]:
    """What its reader yields, here or in the process that has uploaded it."""
    try:
        if isinstance(item.how, Reader):
            time = {"changed_at": item.file.changed_at}
            yield from (
                it.model_copy(update=time) if isinstance(it, Document) else it for it in item.how.read(item.file)
            )
        else:
            with item.file.open() as lines:
                yield from map(item_adapter().validate_json, lines)
    except (*DAMAGE, OSError) as error:
        yield Unreadable(1, _damage(error))
    except ValueError as error:
        yield Unreadable(1, first_problem(error))


@cache
def item_adapter() -> TypeAdapter[Item]:
    return TypeAdapter(Item)


def _damage(error: Exception) -> str:
    return str(error) if isinstance(error, OSError) else "it is damaged, or not in its encoding; make it again"


def _batches(episodes: Iterable[Episode]) -> Iterator[list[Episode]]:
    batch: list[Episode] = []
    characters = 0
    for episode in episodes:
        batch.append(episode)
        characters += episode.characters
        if len(batch) == BATCH_EPISODES or characters >= BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    yield batch
