"""The log's records of an erasure and of a gap. They name what is gone, so that `verify` can tell it from damage."""

from collections.abc import Iterable
from datetime import datetime

from stillhouse.memory.episode import Episode
from stillhouse.memory.log import Entry

ERASURE = "erasure"
GAP = "gap"
ERASING = "erasing"
"""The fact that lists what the log says is to be erased, until that has been seen through."""


def erasure_of(ids: Iterable[str], now: datetime) -> Episode:
    details = {"ids": " ".join(sorted(ids))}
    return Episode(kind=ERASURE, use="erasure", source_type="owner", occurred_at=now, witnessed=True, details=details)


def erased_by(entry: Entry) -> list[str]:
    if entry.payload.get("use") != ERASURE:
        return []
    return Episode.model_validate(entry.payload).details["ids"].split()


def gap_of(seqs: Iterable[int], now: datetime) -> Episode:
    details = {"records": " ".join(map(str, seqs))}
    return Episode(kind=GAP, use="gap", source_type="owner", occurred_at=now, witnessed=True, details=details)


def lost_by(entry: Entry) -> list[int]:
    if entry.payload.get("use") != GAP:
        return []
    return list(map(int, Episode.model_validate(entry.payload).details["records"].split()))
