"""Works out which document a file is, and the least that must be stored for its next version. It writes nothing."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from itertools import chain

from stillhouse.importing.marking import Marking
from stillhouse.importing.parts import OldPart, in_parts
from stillhouse.memory.documents import MOST_COPIES, OWNERS, About, Version
from stillhouse.memory.episode import Episode
from stillhouse.memory.memory import Memory
from stillhouse.store.records import digest, make_id
from stillhouse.text.lines import Line

UNPLACED = "unplaced/"
"""Begins the key of a note that an earlier release stored without one."""


@dataclass(frozen=True)
class Arrival:
    """A document as it has just been read."""

    file: str
    origin: str
    about: About
    lines: Sequence[Line]
    blank: Episode
    """A part of it, without the text."""
    only_adds: bool = False
    is_claimed: bool = True
    """Whether the owner has said whose words they are. If not, an unchanged file keeps the voice that it has."""
    as_saved: str = ""

    @cached_property
    def text_hash(self) -> str:
        return text_hash(self.lines, self.blank)

    @cached_property
    def voice(self) -> str:
        return voice_of(self.blank)

    def says(self, version: Version) -> bool:
        """The same text, under the same front matter."""
        return (version.text_hash, version.about.front_matter) == (self.text_hash, self.about.front_matter)


@dataclass(frozen=True)
class Revision:
    before: Version | None
    after: Version
    new: Mapping[str, Episode] = field(default_factory=dict)
    """The parts that the last version lacks, by id."""
    replaced: Sequence[OldPart] = ()

    @property
    def is_a_change(self) -> bool:
        return self.before != self.after


def text_hash(lines: Sequence[Line], part: Episode) -> str:
    """The same words on another day are another note."""
    text = "\n".join(chain([str(part.written_as or part.dated)], (line.kind + line.text for line in lines)))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def voice_of(part: Episode) -> str:
    return OWNERS if part.source_type == "owner" else digest([part.source_type, part.authors])[:16]


def first_version(memory: Memory, file: str, origin: str, about: About) -> Version:
    """A path can have several documents in turn, so the id also has the place in the log."""
    return Version(
        document=make_id("doc", file, memory.episodes.head().seq), number=0, file=file, origin=origin, about=about
    )


def following(before: Version | None, after: Version) -> Version:
    """With the next number, if anything has changed."""
    return after if after == before else after.model_copy(update={"number": after.number + 1})


@dataclass
class Versions:
    """For one import. It remembers what it has planned, which a dry run never stores."""

    memory: Memory
    clock: Callable[[], datetime]
    marking: Marking
    _planned: dict[str, Version] = field(default_factory=dict)
    _by_text: dict[str, list[Version]] = field(default_factory=dict)
    _new_parts: set[str] = field(default_factory=set)
    _taken: set[str] = field(default_factory=set)
    _departed: dict[str, dict[str, list[tuple[Version, int]]]] = field(default_factory=dict)

    def at(self, file: str) -> Version | None:
        version = self._planned.get(file) or self.memory.documents.at(file)
        is_elsewhere = version and version.document in self._taken and file not in self._planned
        return None if is_elsewhere else version

    def is_whole(self, version: Version) -> bool:
        return not self.memory.episodes.lacks_any(part for part in version.parts if part not in self._new_parts)

    def next(self, arrival: Arrival) -> Revision:
        before = self.at(arrival.file)
        voice = arrival.voice
        new: dict[str, Episode] = {}
        replaced: list[OldPart] = []
        if before and self._has_the_same_parts(before, arrival):
            voice = before.voice
            parts = before.parts
        elif not before and (twin := self._twin(arrival)):
            before = self._if_free(twin)
            voice = twin.voice
            parts = twin.parts
        else:
            before = before or self._predecessor(arrival)
            parts, new, replaced = self._edited(arrival, before)
        hashes = {"text_hash": arrival.text_hash, "voice": voice}
        about = arrival.about
        if before and before.file == arrival.file and before.about.name.endswith(f"/{about.name}"):
            about = about.model_copy(update={"name": before.about.name})  # Named by itself, it keeps its folder.
        facts = {"file": arrival.file, "origin": arrival.origin, "about": about, "only_adds": arrival.only_adds}
        earlier = before or first_version(self.memory, arrival.file, arrival.origin, about)
        after = earlier.model_copy(update=facts | hashes | {"parts": parts, "is_removed": False, "records": 0})
        after = following(before, after)
        self._planned[after.file] = after
        self._taken.add(after.document)
        self._by_text.setdefault(after.text_hash, []).append(after)
        self._new_parts.update(set(parts).difference(earlier.parts))
        return Revision(before, after, new, replaced)

    def _has_the_same_parts(self, version: Version, arrival: Arrival) -> bool:
        has_the_voice = version.voice == arrival.voice or (arrival.says(version) and not arrival.is_claimed)
        is_the_same = version.text_hash == arrival.text_hash and has_the_voice
        return is_the_same and self.is_whole(version) and not self._goes_public(version, arrival)

    def _goes_public(self, version: Version, arrival: Arrival) -> bool:
        """A part keeps the name that it was first stored under, which must not go public with it."""
        return self.marking.is_public(arrival.origin) and not self.marking.known_before.get(version.origin)

    def _twin(self, arrival: Arrival) -> Version | None:
        """A part has one audience, so a public document shares none with a private one."""
        stored = [it for it in self.memory.documents.with_text(arrival.text_hash) if it.document not in self._taken]
        planned = self._by_text.get(arrival.text_hash, [])[:MOST_COPIES]
        is_crowded = len(stored) + len(planned) >= MOST_COPIES
        for twin in (*stored, *planned):
            is_alike = self.marking.is_public(twin.origin) == self.marking.is_public(arrival.origin)
            # Only a rename keeps a voice that nobody has claimed this time.
            has_the_voice = twin.voice == arrival.voice or (twin.is_removed and twin.origin == arrival.origin)
            is_usable = is_alike and has_the_voice and (twin.is_removed or not is_crowded)
            if is_usable and arrival.says(twin) and self._has_the_same_parts(twin, arrival):
                return twin
        return None

    def _if_free(self, version: Version) -> Version | None:
        """One that has lost its file goes on under the new name. One that has not is only copied."""
        is_free = version.is_removed or version.file.startswith(UNPLACED)
        return version if is_free and version.document not in self._taken else None

    def _predecessor(self, arrival: Arrival) -> Version | None:
        """One that has just lost its file, if each is mostly the other: it was renamed and edited."""
        if arrival.origin not in self._departed:
            self._departed[arrival.origin] = self._by_line(
                self.memory.documents.just_removed(arrival.origin, self.clock())
            )
        names = {arrival.about.name, arrival.about.name.rpartition("/")[2]}
        unplaced = (it for name in sorted(names) for it in self.memory.documents.named(name, UNPLACED))
        texts = {line.text for line in arrival.lines}
        for candidates in (self._departed[arrival.origin], self._by_line(unplaced)):
            shared = Counter[str]()
            found: dict[str, tuple[Version, int]] = {}
            for text in texts.intersection(candidates):
                for version, characters in candidates[text][:MOST_COPIES]:
                    shared[version.document] += len(text) * (version.document not in self._taken)
                    found[version.document] = version, characters
            for document, characters in shared.most_common(1):
                if characters * 2 > max(found[document][1], sum(map(len, texts))):
                    return self._if_free(found[document][0])
        return None

    def _by_line(self, versions: Iterator[Version]) -> dict[str, list[tuple[Version, int]]]:
        """Each with its length."""
        found: dict[str, list[tuple[Version, int]]] = {}
        for version in versions:
            texts = {line.text for old in self._old_parts(version) for line in old.lines}
            characters = sum(map(len, texts))
            for text in texts:
                found.setdefault(text, []).append((version, characters))
        return found

    def _edited(self, arrival: Arrival, before: Version | None) -> tuple[list[str], dict[str, Episode], list[OldPart]]:
        """All its parts, the new ones, and those whose place they take."""
        blank = arrival.blank
        stored = self._old_parts(before) if before else []
        kind = text_hash([], blank), arrival.voice  # Its date, and its voice.
        olds = [it for it in stored if (text_hash([], it.logged.episode), voice_of(it.logged.episode)) == kind]
        usable = olds
        if before and self._goes_public(before, arrival):
            usable = [old for old in olds if old.logged.episode.details.get("file") == arrival.about.name]
        parts = []
        new = {}
        for part in in_parts(arrival.lines, usable, blank):
            if isinstance(part, OldPart):
                parts.append(part.logged.id)
            else:
                name, new[name] = self._unerased(part)
                parts.append(name)
        kept = set(parts)
        return parts, new, [old for old in olds if old.logged.id not in kept]

    def _unerased(self, part: Episode) -> tuple[str, Episode]:
        """With its id. The importer has let an erased file in again, and then all of it comes in."""
        name = part.id
        if self.memory.episodes.is_erased(name):
            return self._unerased(part.model_copy(update={"details": part.details | {"after": name}}))
        return name, part

    def _old_parts(self, version: Version) -> list[OldPart]:
        loaded = filter(None, map(self.memory.episodes.load, () if version.records else dict.fromkeys(version.parts)))
        return [OldPart(logged, partial(self._excerpts_of, logged.id)) for logged in loaded]

    def _excerpts_of(self, part: str) -> list[list[str]]:
        excerpts = self.memory.excerpts.of_episode(part).values()
        texts = (it.passage.text[it.stretch.start : it.stretch.end] for it in excerpts)
        return [list(filter(None, text.split("\n"))) for text in texts]
