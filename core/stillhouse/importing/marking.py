"""Files each episode under its imports, whose marks decide who may see it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from stillhouse.importing.finding import Input
from stillhouse.importing.plain import Speaker
from stillhouse.importing.syncing import keys_down_to
from stillhouse.memory.episode import Episode
from stillhouse.memory.imports import Origin
from stillhouse.memory.marks import ImportClaimed, ImportGrown, ImportMarked, Marked
from stillhouse.memory.memory import Decided, Memory
from stillhouse.text.copying import Originals


class Text(NamedTuple):
    """A record, or the new parts of a document."""

    ids: Sequence[str]
    texts: Sequence[str]
    earlier: Sequence[str]
    """The parts of its last version."""


@dataclass
class Marking:
    memory: Memory
    public: bool | None
    """What the owner has said this time."""
    speaker: Speaker
    reading: str = ""
    """The import that is being read."""
    known_before: dict[str, bool | None] = field(init=False)
    """The mark of each import that there was."""

    def __post_init__(self) -> None:
        self.known_before = {origin.id: is_public for origin, is_public in self.memory.imports.marks()}

    def is_public(self, import_id: str) -> bool:
        is_said = import_id == self.reading and self.public is not None
        return bool(self.public if is_said else self.known_before.get(import_id))

    def imports_of(self, item: Input) -> list[Origin]:
        """Its own, and each private one of the file or of a folder above it, so that later edits stay private."""
        if item.origin is None:
            return []
        above = (Origin.of(key, "").id for key in keys_down_to(item.file.key))
        marks = self.memory.imports.marks(above) if self._has_private_imports else []
        return [item.origin, *(it for it, is_public in marks if is_public is False and it.id != item.origin.id)]

    def file(
        self, ids: Sequence[str], episodes: Iterable[Episode], origins: Sequence[Origin], now: datetime
    ) -> list[Decided]:
        """In a transaction, before the episodes are stored. The caller logs what it returns."""
        decisions = []
        for decided in self._decisions(ids, episodes, origins):
            decided.redo(self.memory, now)
            decisions.append(decided)
        self.memory.imports.add(origins[0].id, [], now)  # It was read now, even if nothing is new.
        return decisions

    def exceptions(self, texts: Iterable[Text], origin: Origin, now: datetime, *, is_named: bool) -> list[Decided]:
        """What the owner has made private within a public import stays so through an edit, and in a copy."""
        was_public = bool(self.known_before.get(origin.id))
        if not self.is_public(origin.id) or (is_named and not was_public):
            return []
        marks: list[Decided] = []
        for text in (text for text in texts if text.ids):
            is_an_edit = was_public and self.memory.audiences.private_among(text.earlier)
            if is_an_edit or self._private_texts.any_kept_by("\n".join(text.texts)):
                marks += [Marked(node=name, is_public=False) for name in text.ids]
        for mark in marks:
            mark.redo(self.memory, now)
        return marks

    @cached_property
    def _private_texts(self) -> Originals:
        memory = self.memory
        members = (
            it for name, is_public in self.known_before.items() if is_public for it in memory.imports.members(name)
        )
        found = filter(None, map(memory.episodes.load, memory.audiences.private_among(members)))
        return Originals(body_of(logged.episode) for logged in found)

    def count_public(self, ids: Sequence[str], episodes: Sequence[Episode], *, is_stored: bool) -> int:
        if is_stored:
            return self.memory.audiences.count_public(ids)
        if self.public is None:
            return 0 if self.speaker.is_owner else sum(not episode.first_reader for episode in episodes)
        return self.public * len(ids)

    @cached_property
    def _has_private_imports(self) -> bool:
        return False in self.known_before.values()

    def _decisions(
        self, ids: Sequence[str], episodes: Iterable[Episode], origins: Sequence[Origin]
    ) -> Iterator[Decided]:
        """Each takes effect before the next is worked out."""
        imports = self.memory.imports
        own = origins[0]
        marks = [is_public for _, is_public in imports.marks([own.id])]
        if marks and self.public and not marks[0]:  # The owner speaks of what the path holds now, and of nothing else.
            yield ImportMarked(origin=_earlier(own, marks[0]), is_public=marks[0])
            yield ImportGrown(id=_earlier(own, marks[0]).id, episodes=imports.members(own.id), taken_from=[own.id])
        said = self.public
        # The owner's words are private at first, even if they look like a network's record.
        if said is None and self.speaker.is_owner and not any(marks) and not all(it.first_reader for it in episodes):
            said = False
        if not marks or said not in (None, *marks):
            yield ImportMarked(origin=own, is_public=said)
        for origin in origins:
            new = imports.lacking(origin.id, ids)
            former = [_earlier(own, mark).id for mark in (None, False) if self.public and origin == own]
            if new:
                yield ImportGrown(id=origin.id, episodes=new, taken_from=former)
        claimed = imports.as_owner(own.id)
        if claimed is None or (claimed != self.speaker.is_owner and self.speaker != Speaker()):
            yield ImportClaimed(id=own.id, as_owner=self.speaker.is_owner)


def body_of(episode: Episode) -> str:
    """Without a document's name, which a copy does not keep."""
    return episode.passages[-1].text if episode.kind == "document" else episode.text


def _earlier(origin: Origin, mark: bool | None) -> Origin:
    return Origin.of(f"{origin.id} {mark}", f"{origin.name} (earlier)")
