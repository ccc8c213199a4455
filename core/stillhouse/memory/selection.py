"""Sets of patterns to search among, by time, by trust and by entity."""

from datetime import datetime
from typing import Literal

from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import entity_key
from stillhouse.memory.trust import OWNERS_WORD
from stillhouse.store.database import as_list
from stillhouse.store.records import stamp

TrustClass = Literal["owner", "usable", "uncorroborated", "disputed"]

_CONDITIONS: dict[TrustClass, str] = {
    "owner": f"trust_score >= {OWNERS_WORD.score}",
    "usable": "usable",
    "uncorroborated": "NOT usable",
    "disputed": "pattern IN (SELECT subject FROM verdicts UNION SELECT object FROM verdicts)",
}


def trusted_as(memory: Memory, trust: TrustClass) -> set[int]:
    found = memory.database.column(f"SELECT pattern FROM standing WHERE {_CONDITIONS[trust]}")
    return {number for number in found if trust != "disputed" or memory.grounds.disputes(number)}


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
        as_list(memory.keywords.all.with_phrase(entity)),
    )
    return {*named, *mentioned}
