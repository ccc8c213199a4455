"""Files each episode under its imports, whose marks decide who may see it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import accumulate

from stillhouse.importing.finding import Input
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
    _exceptions: dict[str, list[str]] = field(default_factory=dict)

    def imports_of(self, item: Input) -> list[Origin]:
        """Its own, and each private one of the file or of a folder above it, so that later edits stay private."""
        if item.origin is None:
            return []
        keys = accumulate(item.file.key.split("/"), lambda folder, name: f"{folder}/{name}")
        marks = self.memory.imports.marks(Origin.of(key, "").id for key in keys) if self._has_private_imports else []
        return [item.origin, *(it for it, is_public in marks if is_public is False and it.id != item.origin.id)]

    def file(self, batch: Sequence[Episode], origins: Sequence[Origin], now: datetime) -> None:
        """In a transaction, before the episodes are stored."""
        decisions = []
        for decided in self._decisions(batch, origins):
            decided.redo(self.memory, now)
            decisions.append(decided)
        self.memory.imports.add(origins[0].id, [], now)  # It was read now, even if nothing is new.
        self.memory.log_decisions(decisions, now)

    def count_public(self, batch: Sequence[Episode], *, is_stored: bool) -> int:
        if is_stored:
            return self.memory.audiences.count_public(episode.id for episode in batch)
        if self.public is None:
            return 0 if self.is_the_owners else sum(not episode.first_reader for episode in batch)
        return self.public * len(batch)

    @cached_property
    def _has_private_imports(self) -> bool:
        return any(is_public is False for _, is_public in self.memory.imports.marks())

    def _decisions(self, batch: Sequence[Episode], origins: Sequence[Origin]) -> Iterator[Decided]:
        """Each takes effect before the next is worked out."""
        imports = self.memory.imports
        own = origins[0]
        marks = [is_public for _, is_public in imports.marks([own.id])]
        if marks and self.public and not marks[0]:  # The owner speaks of what the path holds now, and of nothing else.
            yield ImportMarked(origin=_earlier(own, marks[0]), is_public=marks[0])
            yield ImportGrown(id=_earlier(own, marks[0]).id, episodes=imports.members(own.id), taken_from=[own.id])
        said = self.public
        if said is None and self.is_the_owners and not any(marks) and not all(it.first_reader for it in batch):
            said = False
        if not marks or said not in (None, *marks):
            yield ImportMarked(origin=own, is_public=said)
        for origin in origins:
            new = imports.lacking(origin.id, (episode.id for episode in batch))
            earlier = [_earlier(own, mark).id for mark in (None, False) if self.public and origin == own]
            if new:
                yield ImportGrown(id=origin.id, episodes=new, taken_from=earlier)
        if marks == [True] and self.public is not False:
            exceptions = self._exceptions_in(own)
            for episode in batch if exceptions else ():
                is_a_copy = any(keeps_most_of(text, episode.text) for text in exceptions)
                if is_a_copy and not self.memory.episodes.has(episode.id):
                    yield Marked(node=episode.id, is_public=False)

    def _exceptions_in(self, public: Origin) -> list[str]:
        """The texts in it that the owner has made private. Under another name, one is another episode."""
        if public.id not in self._exceptions:
            private = self.memory.audiences.private_among(self.memory.imports.members(public.id))
            found = filter(None, map(self.memory.episodes.load, private))
            self._exceptions[public.id] = [logged.episode.text for logged in found]
        return self._exceptions[public.id]


def _earlier(origin: Origin, mark: bool | None) -> Origin:
    return Origin.of(f"{origin.id} {mark}", f"{origin.name} (earlier)")
