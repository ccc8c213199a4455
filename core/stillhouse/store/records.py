"""The base of stored records, and the one way they are serialised and hashed."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_jsonable_python


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


AnyRecord = TypeVar("AnyRecord", bound=Record)


RETRIED_WITHIN = timedelta(minutes=1)
"""The same note or rating within this time is taken for a client's retry."""


def canonical(value: object) -> bytes:
    """JSON with sorted keys and no spaces, so that equal values have equal bytes."""
    return json.dumps(to_jsonable_python(value), ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()


def make_id(prefix: str, *sources: object) -> str:
    return f"{prefix}-{digest(sources)[:16]}"


def utc_now() -> datetime:
    return datetime.now(UTC)


def stamp(time: datetime) -> str:
    """A time as SQLite holds it: UTC at a fixed width, so that text order is time order."""
    return time.astimezone(UTC).isoformat(timespec="microseconds")
