"""What became of an imported file, as the log holds it."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from stillhouse.memory.documents import OWNERS, Action, Change, Version
from stillhouse.memory.memory import Decided, Memory


class FileChanged(Decided):
    """It holds only hashes, so it outlasts an erasure and keeps an erased file out."""

    kind = "file"
    holds_in_a_fork = True
    file: str
    added: list[str]
    removed: list[str]
    is_first_sight: bool = False
    """For the later batches of a long file."""

    def redo(self, memory: Memory, at: datetime) -> None:
        memory.followed.change(self.file, self.added, self.removed, at, is_first_sight=self.is_first_sight)
        citing = (number for episode in (*self.added, *self.removed) for number in memory.patterns.citing(episode))
        memory.states.refresh(citing, at)


class DocumentChanged(Decided):
    kind = "version"
    holds_in_a_fork = True

    version: Version
    """Without its parts."""
    parts: list[str | tuple[int, int]]
    """A pair stands for a range of the last version's, so that the record is as short as the edit."""
    held_since: datetime | None = None
    """For what an earlier release stored."""

    @classmethod
    def of(cls, before: Version | None, after: Version) -> "DocumentChanged":
        parts = list(_as_ranges(after.parts, before.parts if before else []))
        return cls(version=after.model_copy(update={"parts": []}), parts=parts)

    def quotes(self) -> Iterable[str]:
        return [self.version.document]

    def redo(self, memory: Memory, at: datetime) -> None:
        documents = memory.documents
        before = documents.find(self.version.document)
        number, old = (before.number, before.parts) if before else (0, [])
        if number >= self.version.number:
            return
        parts = [part for it in self.parts for part in ([it] if isinstance(it, str) else old[slice(*it)])]
        after = self.version.model_copy(update={"parts": parts})
        if after.number != number + 1:  # A record was lost. The next import of its file puts that right.
            after = after.model_copy(update={"text_hash": after.text_hash and "lost"})
        documents.put(after, self.held_since or at)
        change = _change(before, after, self.held_since or at)
        if change:
            documents.note(change)
        if after.records:
            return
        touched = {*old, *parts}
        if before and (before.about, before.origin, before.is_removed) == (after.about, after.origin, after.is_removed):
            touched = set(old).symmetric_difference(parts).union(old[:1], parts[:1])
        memory.excerpts.relabel(sorted(touched))


def file_holds(memory: Memory, file: str, episodes: Iterable[str]) -> list[FileChanged]:
    """All that it holds now."""
    before = memory.followed.episodes_in(file)
    after = set(episodes)
    changed = FileChanged(file=file, added=sorted(after - before), removed=sorted(before - after))
    return [changed] if before != after else []


def becoming(memory: Memory, before: Version | None, after: Version) -> list[Decided]:
    left = file_holds(memory, before.file, []) if before and before.file != after.file and not before.is_removed else []
    is_an_export = after.records and after.only_adds
    held = file_holds(memory, after.file, [] if after.is_removed or is_an_export else after.parts)
    if is_an_export and (before is None or before.records):  # What an earlier sync has filed stays too.
        held = []
    return [*held, *left, DocumentChanged.of(before, after)]


def _change(before: Version | None, after: Version, at: datetime) -> Change | None:
    old = before.parts if before else []
    new = after.parts
    old_lines = before.about.property_lines if before else []
    new_lines = after.about.property_lines
    action: Action = "edited"
    if after.is_removed:
        action, new, new_lines = "removed", [], []
    elif before and before.file != after.file:
        action = "renamed"
    elif before is None or before.is_removed:
        action, old, old_lines = "added", [], []
    elif (old, old_lines, before.records) == (new, new_lines, after.records):
        return None
    shared = {*old, *new} if after.records and after.only_adds else set(old) & set(new)
    return Change(
        document=after.document,
        at=at,
        action=action,
        name=after.about.name,
        earlier_name=before.about.name if before and action == "renamed" else None,
        added=[part for part in new if part not in shared],
        removed=[part for part in old if part not in shared],
        properties_added=[line for line in new_lines if line not in old_lines],
        properties_removed=[line for line in old_lines if line not in new_lines],
        is_owners=all(version.voice == OWNERS for version in (before, after) if version),
    )


def _as_ranges(new: Sequence[str], old: Sequence[str]) -> Iterator[str | tuple[int, int]]:
    places = {part: place for place, part in enumerate(old)}
    position = 0
    while position < len(new):
        start = end = places.get(new[position], len(old))
        while position < len(new) and end < len(old) and new[position] == old[end]:
            position += 1
            end += 1
        yield (start, end) if end > start else new[position]
        position += end == start
