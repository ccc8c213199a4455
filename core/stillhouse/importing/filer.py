"""Stores a batch of what an import has read. Each file's own record goes into the log before its episodes do.

So a crash leaves no episode that belongs to no file, which nothing would ever let go.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from stillhouse.importing.carrying import carry_over_reading
from stillhouse.importing.earlier import is_from_before_documents, was_erased_as_markdown
from stillhouse.importing.episodes import cited
from stillhouse.importing.finding import Input
from stillhouse.importing.marking import Marking, Text, body_of
from stillhouse.importing.report import ImportReport
from stillhouse.importing.syncing import are_erased, remove
from stillhouse.importing.terms import Terms
from stillhouse.importing.versions import UNPLACED, Arrival, Revision, Versions, first_version, following
from stillhouse.memory.documents import About, Version, erased_as
from stillhouse.memory.episode import Episode
from stillhouse.memory.filing import FileChanged, becoming
from stillhouse.memory.imports import Origin
from stillhouse.memory.memory import Decided, Memory

ERASED_EARLIER = "a file that you have erased"
UPLOADED = "imp-"
"""Begins the key of a file that has no path."""


@dataclass(eq=False)
class Listing:
    """A file of records or messages. As an entry of a batch it says that the file has ended."""

    item: Input
    key: str
    is_first_sight: bool = False
    is_followed: bool = False
    is_whole: bool = False
    episodes: int = 0
    ids: list[str] = field(default_factory=list)
    """Only the first, unless it is followed."""
    kind: str = ""

    def add(self, episode: Episode) -> str:
        episode_id = episode.id
        self.ids += [episode_id] * (self.is_followed or not self.episodes)
        self.kind = self.kind or episode.kind
        self.episodes += 1
        return episode_id


class Record(NamedTuple):
    episode: Episode
    id: str
    listing: Listing


class Read(NamedTuple):
    item: Input
    arrival: Arrival
    seal: str


class Emptied(NamedTuple):
    """A file that was read without a fault, and holds no document."""

    item: Input
    key: str


class Unchanged(NamedTuple):
    item: Input
    version: Version


Entry = Record | Listing | Read | Emptied | Unchanged


@dataclass
class Filer:
    memory: Memory
    clock: Callable[[], datetime]
    terms: Terms
    report: ImportReport
    _would_be_new: set[str] = field(default_factory=set)
    _superseded: list[str] = field(default_factory=list)
    """The files of this batch that are to be let go."""
    _sizes: dict[str, int] = field(default_factory=dict)
    """How many files each folder has."""

    @cached_property
    def marking(self) -> Marking:
        return Marking(self.memory, self.terms.public, self.terms.speaker)

    def store(self, batch: Sequence[Entry], origins: Sequence[Origin]) -> list[str]:
        """Return the ids of all its episodes, new or not."""
        memory = self.memory
        self.marking.reading = origins[0].id if origins else ""
        with nullcontext() if self.terms.dry_run else memory.database.transaction():
            records = [entry for entry in batch if isinstance(entry, Record)]
            revised = [(entry, revision) for entry in batch for revision in self._revision(entry)]
            revisions = [revision for _, revision in revised]
            episodes = {it.id: it.episode for it in records} | {
                name: it for each in revisions for name, it in each.new.items()
            }
            ids = [it.id for it in records] + [part for each in revisions for part in each.after.parts]
            new = {
                name: it
                for name, it in episodes.items()
                if not (name in self._would_be_new or memory.episodes.has(name))
            }
            if self.terms.dry_run:
                self._would_be_new.update(new)
            else:
                self._write(batch, origins, ids, episodes, new, revisions)
                for entry, revision in revised:
                    if isinstance(entry, Read):
                        memory.documents.seal(revision.after.document, entry.seal)
        self.report.duplicates += len(ids) - len(new)
        for episode in new.values():
            self.report.count(episode)
        public = self.marking.count_public(ids, list(episodes.values()), is_stored=not self.terms.dry_run)
        self.report.public += public
        self.report.private += len(ids) - public
        return ids

    def _write(
        self,
        batch: Sequence[Entry],
        origins: Sequence[Origin],
        ids: Sequence[str],
        episodes: dict[str, Episode],
        new: dict[str, Episode],
        revisions: Sequence[Revision],
    ) -> None:
        memory = self.memory
        now = self.clock()
        parts = {name for revision in revisions for name in revision.new}
        texts = [Text([name], [episode.text], ()) for name, episode in new.items() if name not in parts]
        for revision in revisions:
            fresh = {name: body_of(part) for name, part in revision.new.items() if name in new}
            earlier = revision.before.parts if revision.before else ()
            texts.append(Text(list(fresh), list(fresh.values()), earlier))
        is_one_file = all(entry.item.is_named for entry in batch if not isinstance(entry, Record))
        decisions = self.marking.file(ids, episodes.values(), origins, now) if origins and ids else []
        decisions += self.marking.exceptions(texts, origins[0], now, is_named=is_one_file) if origins and ids else []
        carried = []
        for revision in revisions:
            if revision.replaced:
                successors = [part for name, part in revision.new.items() if name in new]
                carried += carry_over_reading(memory, revision.replaced, successors, now)
        left = set[str]()
        for decided in self._changes(batch, revisions):
            decided.redo(memory, now)
            decisions.append(decided)
            left.update(decided.removed if isinstance(decided, FileChanged) else ())
        self.report.outdated += len(memory.followed.gone_among(left))
        memory.log_decisions(decisions, now, following=new.values())
        for part in carried:
            memory.update_unread(part)
        remove(memory, self._superseded, now, self.report)
        self._superseded.clear()

    @cached_property
    def _versions(self) -> Versions:
        return Versions(self.memory, self.clock, self.marking)

    def _revision(self, entry: Entry) -> Iterator[Revision]:
        match entry:
            case Unchanged(item, version):
                self.report.note_left_out(item.file.label, version.about.left_out)
                yield Revision(version, version)
            case Emptied(_, key):
                held = self.memory.documents.at(key)
                self._superseded += [key] * bool(held and not held.records)
            case Read(item, arrival) if self._was_erased(item, arrival):
                self.report.skip(ERASED_EARLIER)
            case Read(item, arrival):
                revision = self._versions.next(self._in_place_of_a_namesake(arrival))
                self.report.note_version(revision.before, revision.after)
                yield revision

    def _was_erased(self, item: Input, arrival: Arrival) -> bool:
        """An erased text stays out, unless the owner now claims it for someone else.

        An erased file that has been edited comes in if it is named, or if its folder is a new import.
        """
        memory = self.memory
        if not memory.episodes.count("erasure"):
            return False
        mark = erased_as(arrival.text_hash, arrival.voice if arrival.is_claimed else "")
        if are_erased(memory, [mark]) or was_erased_as_markdown(memory, arrival):
            return True
        held = memory.followed.episodes_in(arrival.file)
        if item.is_named or not are_erased(memory, held):
            return False
        # What an earlier release erased has left no such id, so nothing tells whether it was edited.
        return arrival.origin in self.marking.known_before or is_from_before_documents(memory, held)

    def _in_place_of_a_namesake(self, arrival: Arrival) -> Arrival:
        if not arrival.file.startswith(UPLOADED) or self._versions.at(arrival.file):
            return arrival
        namesakes = [
            it for kind in (UPLOADED, UNPLACED) for it in self.memory.documents.named(arrival.about.name, kind)
        ]
        if any(not arrival.says(namesake) for namesake in namesakes):
            self.report.namesakes.append(arrival.about.name)
        if not (namesakes and self.terms.replace):
            return arrival
        self._superseded += [namesake.file for namesake in namesakes[1:]]
        return replace(arrival, file=namesakes[0].file)

    def _changes(self, batch: Sequence[Entry], revisions: Sequence[Revision]) -> Iterator[Decided]:
        """Each takes effect before the next is worked out."""
        memory = self.memory
        for revision in revisions:
            if revision.is_a_change:
                self._note_originals(revision.before, revision.after)
                yield from becoming(memory, revision.before, revision.after)
        unended: dict[Listing, list[str]] = {}
        for entry in batch:
            if isinstance(entry, Record) and entry.listing.is_followed:
                unended.setdefault(entry.listing, []).append(entry.id)
        for listing, ids in unended.items():
            added = memory.followed.lacking(listing.key, ids)
            if added:
                yield FileChanged(file=listing.key, added=added, removed=[], is_first_sight=listing.is_first_sight)
        for entry in batch:
            if isinstance(entry, Listing):
                yield from self._ended(entry)

    def _ended(self, listing: Listing) -> list[Decided]:
        memory = self.memory
        before = memory.documents.at(listing.key)
        parts = list(dict.fromkeys(listing.ids))
        if are_erased(memory, parts):  # Its name stays out too.
            return []
        if not parts:
            remove(memory, [listing.key] * listing.is_whole, self.clock(), self.report)
            return []
        if listing.is_followed and not listing.is_whole and (before is None or before.records):
            parts = sorted(memory.followed.episodes_in(listing.key).difference(parts)) + parts
        origin = listing.item.origin.id if listing.item.origin else ""
        about = About(name=cited(listing.item.file.name), format=listing.kind.replace("text", "records"))
        records = len(parts) if listing.is_followed else listing.episodes
        facts = {"origin": origin, "about": about, "parts": parts, "records": records, "text_hash": ""}
        facts |= {"file": listing.key, "only_adds": not listing.is_followed, "is_removed": False}
        before = before or next(
            (it for it in memory.documents.just_removed(origin, self.clock()) if it.parts == parts), None
        )
        earlier = before or first_version(memory, listing.key, origin, about)
        after = following(before, earlier.model_copy(update=facts))
        self.report.note_version(before, after)
        if listing.is_followed:
            self._note_originals(before, after)
        return becoming(memory, before, after) if after != before else []

    def _note_originals(self, before: Version | None, after: Version) -> None:
        """A new file with another's text may lie in a folder that has moved."""
        if before or after.only_adds:
            return
        steps = after.file.split("/")
        is_named = after.origin == Origin.of(after.file, "").id
        for original in self.memory.followed.holders_of(after.parts[:1]) - {after.file}:
            depths = [0] if is_named else range(1, after.about.name.count("/") + 2)
            for depth in (it for it in depths if not it or original.endswith("/".join(["", *steps[-it:]]))):
                folder = original.rsplit("/", depth)[0]
                if folder not in self._sizes:
                    self._sizes[folder] = len(self.memory.followed.files_under(folder))
                self.report.originals[folder] = self.report.originals.get(folder, 0) + 1 / self._sizes[folder]
