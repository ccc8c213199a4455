"""The owner's word on who may see something, as the log holds it."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.memory.imports import Origin
from stillhouse.memory.memory import Decided, Memory


class Marked(Decided):
    kind = "audience"
    holds_in_a_fork = True

    node: str
    """An episode, a pattern, or a version of a character's file."""
    is_public: bool | None
    """None leaves it to lineage again."""

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.audiences.mark(self.node, self.is_public)


class ImportMarked(Decided):
    """Apart from its episodes, so that an erasure can take the name."""

    kind = "import"
    holds_in_a_fork = True

    origin: Origin
    is_public: bool | None
    """None leaves each episode the audience of its own kind."""

    def quotes(self) -> Iterable[str]:
        return [self.origin.id]

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.imports.mark(self.origin, self.is_public, at)
        memory.audiences.sort(memory.imports.members(self.origin.id))


class ImportGrown(Decided):
    kind = "imported"
    holds_in_a_fork = True

    id: str
    episodes: list[str]
    taken_from: list[str] = []
    """The imports that they leave."""

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.imports.remove(self.taken_from, self.episodes)
        memory.imports.add(self.id, self.episodes, at)
        memory.audiences.sort(self.episodes)


class ImportClaimed(Decided):
    """So that a terminal asks only once whose words a path holds."""

    kind = "claimed"

    id: str
    as_owner: bool

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.imports.claim(self.id, self.as_owner)


def add_earlier_versions(memory: Memory, import_id: str, now: datetime) -> None:
    """To an import that has been made private. Its files may have come in before, with a public folder."""
    earlier = memory.imports.lacking(import_id, sorted(memory.followed.ever_beside(memory.imports.members(import_id))))
    if earlier:
        memory.decide(ImportGrown(id=import_id, episodes=earlier), now)


def import_decisions(memory: Memory) -> Iterable[Decided]:
    """All that the database holds."""
    for origin, is_public in memory.imports.marks():
        yield ImportMarked(origin=origin, is_public=is_public)
        yield ImportGrown(id=origin.id, episodes=memory.imports.members(origin.id))
