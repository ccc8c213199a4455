"""Thoughts that an assistant has sent: a queue until they are thought through, and then scratch."""

import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from stillhouse.errors import Conflict
from stillhouse.memory.readers import Reader
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import author_node, link
from stillhouse.store.records import Record, stamp

ASSISTANT = "assistant"
MOST_QUEUED = 1000
SCRATCH_LASTS = timedelta(days=4)
RETRIES = tuple(timedelta(minutes=minutes) for minutes in (1, 10, 100, 1000))  # A sick server must not drain the queue.

ThoughtType = Literal["pattern", "connection", "question", "general"]


class Thought(Record):
    id: str
    type: ThoughtType
    content: str
    """Outside text."""
    priority: int
    sent_at: datetime
    reader: Reader = Reader.ASSISTANT
    """Who sent it. It is thought through on what they may see."""
    source: str = Field("", exclude_if=lambda source: not source)
    """The message of the owner's that it was taken from."""
    thought_at: datetime | None = None
    notes: str = ""
    authors: tuple[str, ...] = ()
    """Every outsider behind the notes."""
    outcome: str = ""
    failures: int = 0
    due_at: datetime | None = None

    def after_failure(self, reason: str, now: datetime) -> "Thought":
        when = {"due_at": now + RETRIES[self.failures]} if self.failures < len(RETRIES) else {"thought_at": now}
        outcome = f"It could not be thought through. {reason}"
        return self.model_copy(update={"failures": self.failures + 1, "outcome": outcome, **when})


class Thoughts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, reader: Reader, type_: ThoughtType, content: str, priority: int, now: datetime, source: str = ""
    ) -> Thought:
        thought = Thought(
            id=f"tho-{secrets.token_hex(8)}",
            type=type_,
            content=content,
            priority=priority,
            sent_at=now,
            reader=reader,
            source=source,
        )
        with self._database.transaction():
            if self.count(queued=True) >= MOST_QUEUED:
                raise Conflict(f"{MOST_QUEUED:,} thoughts are queued. Start contemplation, or wait for it to catch up.")
            record = thought.model_dump_json()
            self._database.insert("thoughts", id=thought.id, type=type_, priority=priority, record=record)
            link(self._database, "contemplation", [author_node(ASSISTANT)])  # So that it can be revoked from now on.
            link(self._database, thought.id, filter(None, [source]))
            self._database.count({"contemplation.thoughts": 1})
        return thought

    def next(self, but_not: list[ThoughtType], now: datetime) -> Thought | None:
        """The most urgent, and of those the oldest."""
        due = f"thought_at IS NULL AND coalesce(due_at, '') <= ? AND type NOT {AMONG}"
        found = self._select(f"{due} ORDER BY priority DESC, number LIMIT 1", stamp(now), as_list(but_not))
        return next(iter(found), None)

    def last_put_off(self) -> Thought | None:
        return next(iter(self._select("thought_at IS NULL AND due_at NOT NULL ORDER BY number DESC LIMIT 1")), None)

    def save(self, thought: Thought) -> None:
        times = [time and stamp(time) for time in (thought.thought_at, thought.due_at)]
        sql = "UPDATE thoughts SET thought_at = ?, due_at = ?, record = ? WHERE id = ?"
        self._database.execute(sql, *times, thought.model_dump_json(), thought.id)

    def scratch(self, now: datetime, limit: int) -> list[Thought]:
        """The last first."""
        return self._select("thought_at > ? ORDER BY thought_at DESC LIMIT ?", stamp(now - SCRATCH_LASTS), limit)

    def count(self, *, queued: bool) -> int:
        return int(self._database.value("SELECT count(*) FROM thoughts WHERE (thought_at IS NULL) = ?", queued))

    def all(self) -> list[Thought]:
        return self._select("1")

    def erase(self, ids: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM thoughts WHERE id {AMONG}", as_list(ids))

    def clear_scratch(self, up_to: datetime | None = None) -> int:
        sql = "DELETE FROM thoughts WHERE thought_at <= coalesce(?, thought_at)"
        return self._database.execute(sql, up_to and stamp(up_to)).rowcount

    def _select(self, where: str, *parameters: object) -> list[Thought]:
        return self._database.records(Thought, f"SELECT record FROM thoughts WHERE {where}", *parameters)
