"""Pairs of the owner's notes that may contradict each other. Both stay in use until the owner says which holds."""

from stillhouse.memory.memory import Memory
from stillhouse.memory.revocation import Affected
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.store.records import Record


class Doubt(Record):
    """To settle it, `retract` one of the two. To keep both, `vouch` for the earlier."""

    earlier: Affected
    later: Affected


def doubts_in(memory: Memory) -> list[Doubt]:
    found = []
    for verdict in memory.grounds.doubts():
        if memory.grounds.trust(verdict.subject) != OWNERS_WORD:
            continue  # A stranger's claim only disputes a note, and cannot fill the owner's inbox.
        earlier, later = memory.patterns.texts([verdict.object, verdict.subject])
        found.append(
            Doubt(earlier=Affected(id=earlier.id, text=earlier.text), later=Affected(id=later.id, text=later.text))
        )
    return found
