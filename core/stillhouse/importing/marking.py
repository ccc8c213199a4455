"""Files each episode under its imports, whose marks decide who may see it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from stillhouse.importing.finding import Input
from stillhouse.importing.syncing import keys_down_to
from stillhouse.memory.decided import Decided
from stillhouse.memory.episode import Episode
from stillhouse.memory.imports import Origin
from stillhouse.memory.marks import ImportGrown, ImportMarked, Marked
from stillhouse.memory.memory import Memory
from stillhouse.text.copying import keeps_most_of


@dataclass
class Marking:
    memory: Memory
    public: bool | None
    """What the owner has said this time."""
    is_the_owners: bool
    """Then it is private at first, even if it looks like a network's record."""
    reading: str = ""
    """The import that is being read."""
    known_before: dict[str, bool | None] = field(init=False)
    """The mark of each import that there was."""
    _exceptions: dict[str, list[str]] = field(default_factory=dict)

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
        self,
        ids: Sequence[str],
        episodes: Mapping[str, Episode],
        earlier: Mapping[str, Sequence[str]],
        origins: Sequence[Origin],
        now: datetime,
    ) -> list[Decided]:
        """In a transaction, before the episodes are stored. The caller logs what it returns.

        `earlier` has, for each new part of a document, the parts of its last version.
        """
        decisions = []
        for decided in self._decisions(ids, episodes, earlier, origins):
            decided.redo(self.memory, now)
            decisions.append(decided)
        self.memory.imports.add(origins[0].id, [], now)  # It was read now, even if nothing is new.
        return decisions

    def count_public(self, ids: Sequence[str], episodes: Sequence[Episode], *, is_stored: bool) -> int:
        if is_stored:
            return self.memory.audiences.count_public(ids)
        if self.public is None:
            return 0 if self.is_the_owners else sum(not episode.first_reader for episode in episodes)
        return self.public * len(ids)

    @cached_property
    def _has_private_imports(self) -> bool:
        return False in self.known_before.values()

    def _decisions(
        self,
        ids: Sequence[str],
        episodes: Mapping[str, Episode],
        earlier: Mapping[str, Sequence[str]],
        origins: Sequence[Origin],
    ) -> Iterator[Decided]:
        """Each takes effect before the next is worked out."""
        imports = self.memory.imports
        own = origins[0]
        marks = [is_public for _, is_public in imports.marks([own.id])]
        if marks and self.public and not marks[0]:  # The owner speaks of what the path holds now, and of nothing else.
            yield ImportMarked(origin=_earlier(own, marks[0]), is_public=marks[0])
            yield ImportGrown(id=_earlier(own, marks[0]).id, episodes=imports.members(own.id), taken_from=[own.id])
        said = self.public
        if (
            said is None
            and self.is_the_owners
            and not any(marks)
            and not all(it.first_reader for it in episodes.values())
        ):
            said = False
        if not marks or said not in (None, *marks):
            yield ImportMarked(origin=own, is_public=said)
        for origin in origins:
            new = imports.lacking(origin.id, ids)
            former = [_earlier(own, mark).id for mark in (None, False) if self.public and origin == own]
            if new:
                yield ImportGrown(id=origin.id, episodes=new, taken_from=former)
        if marks == [True] and self.public is not False:
            exceptions = self._exceptions_in(own)
            for name, episode in episodes.items() if exceptions else ():
                is_a_copy = any(keeps_most_of(text, episode.text) for text in exceptions)
                is_an_edit = bool(self.memory.audiences.private_among(earlier.get(name, ())))
                if (is_a_copy or is_an_edit) and not self.memory.episodes.has(name):
                    yield Marked(node=name, is_public=False)

    def _exceptions_in(self, public: Origin) -> list[str]:
        """The texts in it that the owner has made private. Under another name, one is another episode."""
        if public.id not in self._exceptions:
            private = self.memory.audiences.private_among(self.memory.imports.members(public.id))
            found = filter(None, map(self.memory.episodes.load, private))
            self._exceptions[public.id] = [logged.episode.text for logged in found]
        return self._exceptions[public.id]


def _earlier(origin: Origin, mark: bool | None) -> Origin:
    return Origin.of(f"{origin.id} {mark}", f"{origin.name} (earlier)")
