"""Sets of patterns to search among, by time and by entity."""

from datetime import datetime

from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import entity_key
from stillhouse.store.database import as_list
from stillhouse.store.records import stamp


def held_at(memory: Memory, time: datetime, known_by: datetime | None) -> set[int]:
    """The patterns that held at `time`, according to what we knew at `known_by`, or know today."""
    return set(
        memory.database.column(
            "SELECT pattern FROM (SELECT max(number), pattern, at, state, valid_until FROM history "
            "WHERE at <= coalesce(?, at) GROUP BY pattern) JOIN patterns ON patterns.number = pattern "
            "WHERE valid_from <= ? AND CASE state WHEN 'live' THEN 1 WHEN 'closed' THEN valid_until > ? "
            "WHEN 'archived' THEN at > ? AND NOT came_archived END",
            known_by and stamp(known_by),
            *[stamp(time)] * 3,
        )
    )


def concerning(memory: Memory, entity: str) -> set[int]:
    """Notes and imports have been through no extraction, so for them the name has to be in the text."""
    named = memory.database.column("SELECT pattern FROM entities WHERE key = ?", entity_key(entity))
    mentioned = memory.database.column(
        "SELECT value FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM entities WHERE pattern = value)",
        as_list(memory.keywords.with_phrase(entity)),
    )
    return {*named, *mentioned}
