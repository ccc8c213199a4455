"""What every command that runs a pipeline reports."""

from collections import Counter
from typing import Self

from stillhouse.store.records import Record


class Report(Record):
    """Work that a broken run had already committed is not counted again."""

    run_id: str | None = None
    """None if there was nothing to do."""
    resumed: str | None = None
    model_calls: int = 0
    calls_reused: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    dropped: dict[str, int] = {}
    failures: dict[str, int] = {}
    """How many inputs stay unread, by reason."""
    counts: dict[str, int] = {}
    """Every other count."""

    @classmethod
    def of(cls, counted: Counter[str], **fields: object) -> Self:
        counts = +counted
        headline = {name: counts.pop(name) for name in cls.model_fields if name in counts}
        dropped = {
            name.removeprefix("dropped."): counts.pop(name) for name in sorted(counts) if name.startswith("dropped.")
        }
        return cls.model_validate(headline | fields | {"dropped": dropped, "counts": counts})
