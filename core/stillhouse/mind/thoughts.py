"""Thoughts that an assistant has sent: a queue until they are thought through, and then scratch."""

import secrets
from datetime import datetime, timedelta
from typing import Literal

from stillhouse.errors import Conflict
from stillhouse.store.database import Database, as_list
from stillhouse.store.records import Record, stamp

ASSISTANT = "assistant"
MOST_QUEUED = 1000
SCRATCH_LASTS = timedelta(days=4)

ThoughtType = Literal["pattern", "connection", "question", "general"]


class Thought(Record):
    id: str
    type: ThoughtType
    content: str
    """Outside text."""
    priority: int
    sent_at: datetime
    thought_at: datetime | None = None
    notes: str = ""
    authors: tuple[str, ...] = ()
    """Every outsider behind the notes."""
    outcome: str = ""


class Thoughts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, type_: ThoughtType, content: str, priority: int, now: datetime) -> Thought:
        thought = Thought(id=f"tho-{secrets.token_hex(8)}", type=type_, content=content, priority=priority, sent_at=now)
        with self._database.transaction():
            if self.count(queued=True) >= MOST_QUEUED:
                raise Conflict(f"{MOST_QUEUED:,} thoughts are queued. Start contemplation, or wait for it to catch up.")
            record = thought.model_dump_json()
            self._database.insert("thoughts", id=thought.id, type=type_, priority=priority, record=record)
            self._database.count({"contemplation.thoughts": 1})
        return thought

    def next(self, but_not: list[ThoughtType]) -> Thought | None:
        """The most urgent, and of those the oldest."""
        waiting = "thought_at IS NULL AND type NOT IN (SELECT value FROM json_each(?))"
        return next(iter(self._select(f"{waiting} ORDER BY priority DESC, number LIMIT 1", as_list(but_not))), None)

    def finish(self, thought: Thought) -> None:
        assert thought.thought_at
        sql = "UPDATE thoughts SET thought_at = ?, record = ? WHERE id = ?"
        self._database.execute(sql, stamp(thought.thought_at), thought.model_dump_json(), thought.id)

    def scratch(self, now: datetime, limit: int) -> list[Thought]:
        """The last first."""
        return self._select("thought_at > ? ORDER BY thought_at DESC LIMIT ?", stamp(now - SCRATCH_LASTS), limit)

    def count(self, *, queued: bool) -> int:
        return int(self._database.value("SELECT count(*) FROM thoughts WHERE (thought_at IS NULL) = ?", queued))

    def clear_scratch(self, up_to: datetime | None = None) -> int:
        sql = "DELETE FROM thoughts WHERE thought_at <= coalesce(?, thought_at)"
        return self._database.execute(sql, up_to and stamp(up_to)).rowcount

    def _select(self, where: str, *parameters: object) -> list[Thought]:
        records = self._database.column(f"SELECT record FROM thoughts WHERE {where}", *parameters)
        return list(map(Thought.model_validate_json, records))
