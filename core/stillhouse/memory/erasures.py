"""The log's record of an erasure. It names all that goes, so that `verify` can tell a tombstone from damage."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.memory.episode import Episode
from stillhouse.memory.log import Entry

ERASURE = "erasure"


def erasure_of(ids: Iterable[str], now: datetime) -> Episode:
    details = {"ids": " ".join(sorted(ids))}
    return Episode(kind=ERASURE, use="erasure", source_type="owner", occurred_at=now, witnessed=True, details=details)


def erased_by(entry: Entry) -> list[str]:
    if entry.payload.get("use") != ERASURE:
        return []
    return Episode.model_validate(entry.payload).details["ids"].split()
