"""Insights, and the small working set of those that an assistant may still be given."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta

from stillhouse.contemplation.thoughts import SCRATCH_LASTS, Thought, ThoughtType
from stillhouse.errors import NotFound
from stillhouse.llm import vectors
from stillhouse.llm.embedding import Space
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.readers import Reader
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import author_node, link, note_drawn
from stillhouse.store.records import Record, stamp

MOST_WORKING = 100
WORKING_FOR = timedelta(hours=24)
SIGNIFICANT = 8
MOST_SIGNIFICANT = 10
MERGING_LIKENESS = 0.8
KEPT_IN_MIND = 500
RATINGS_THAT_COUNT = 50
SWAY_OF_A_TYPE = 0.25
MOST_SWAY = 3.0


class Insight(Record):
    id: str
    thought_type: ThoughtType
    title: str
    content: str
    significance: int
    time: datetime
    """When it last came up."""
    occurrences: int = 1
    used: bool = False
    useful: bool | None = None
    kept: bool = False
    """For good, as a note and as an episode."""


class Embedded(Record):
    """An insight with its vector, so that ranking never waits for the model server."""

    insight: Insight
    vector: str
    embedder: str
    baseline: float

    @classmethod
    def of(cls, insight: Insight, vector: str, space: Space) -> "Embedded":
        return cls(insight=insight, vector=vector, embedder=space.digest, baseline=space.baseline)

    def likeness_to(self, other: "Embedded") -> float:
        if self.embedder != other.embedder or not self.vector or len(self.vector) != len(other.vector):
            return float(self.insight.content == other.insight.content)
        cosine = float(vectors.decode(self.vector) @ vectors.decode(other.vector))
        return (cosine - self.baseline) / (1 - self.baseline)

    def changed(self, **fields: object) -> "Embedded":
        return self.model_copy(update={"insight": self.insight.model_copy(update=fields)})


class Insights:
    """Its caller holds a transaction for whatever writes. What came from a revoked author is never given out."""

    def __init__(self, database: Database, reader: Reader) -> None:
        self._database = database
        self._reader = reader

    def add(self, new: Embedded, thought: Thought, now: datetime) -> tuple[Insight, Counter[str]]:
        """One that is like another with its audience, in the working set or kept, strengthens that instead."""
        audiences = Audiences(self._database)
        audience = audiences.of(thought.id)
        counts = Counter[str]()
        alike = (it for it in (*self._working(now), *self.kept()) if new.likeness_to(it) >= MERGING_LIKENESS)
        twin = max((it for it in alike if audiences.of(it.insight.id) == audience), key=new.likeness_to, default=None)
        if twin:
            old = twin.insight
            counts["contemplation.merged"] = 1
            significance = min(max(old.significance, new.insight.significance) + 1, MOST_SIGNIFICANT)
            new = twin.changed(significance=significance, time=now, occurrences=old.occurrences + 1, used=False)
        else:
            counts["contemplation.insights"] = 1
        new = new.changed(kept=new.insight.significance >= SIGNIFICANT)
        self._save(new, is_working=True)
        link(self._database, new.insight.id, map(author_node, thought.authors))
        note_drawn(self._database, new.insight.id, [thought.id])
        for crowded_out in self._ranked(self._working(now))[MOST_WORKING:]:
            self._save(crowded_out, is_working=False)
            counts["contemplation.crowded_out"] += 1
        return new.insight, counts

    def take(self, type_: ThoughtType | None, threshold: int, limit: int, now: datetime) -> list[Insight]:
        """The best unused ones, which count as used from now on."""
        offered = [
            item
            for item in self._working(now)
            if not item.insight.used and item.insight.significance >= threshold
            if type_ in (None, item.insight.thought_type)
        ]
        taken = [item.changed(used=True) for item in self._ranked(offered)[:limit]]
        for item in taken:
            self._save(item, is_working=item.insight.significance >= SIGNIFICANT)
        self._database.count({"contemplation.used": len(taken)})
        return [item.insight for item in taken]

    def rate(self, insight_id: str, useful: bool, now: datetime) -> Insight:
        rated = self.get(insight_id).changed(useful=useful)
        sql = "UPDATE insights SET rated_at = ?, record = ? WHERE id = ?"
        self._database.execute(sql, stamp(now), rated.model_dump_json(), insight_id)
        self._database.count({f"contemplation.rated_{'useful' if useful else 'useless'}": 1})
        return rated.insight

    def get(self, insight_id: str) -> Embedded:
        for found in self._select("id = ?", insight_id):
            return found
        raise NotFound(f"There is no insight {insight_id}. One that was not kept goes after four days.")

    def working(self, now: datetime) -> list[Insight]:
        return [item.insight for item in self._working(now)]

    def latest(self, limit: int, offset: int = 0) -> list[Insight]:
        found = [item.insight for item in self._select("1 ORDER BY at DESC, number DESC")][offset:]
        return found if limit < 0 else found[:limit]

    def kept(self) -> list[Embedded]:
        return self._select("kept ORDER BY at DESC LIMIT ?", KEPT_IN_MIND)

    def count_kept(self) -> int:
        return int(self._database.value("SELECT count(*) FROM insights WHERE kept AND id NOT IN tainted"))

    def expire(self, now: datetime) -> None:
        """One that has left the working set stays as long as scratch does, so that it can still be rated."""
        database = self._database
        sql = "UPDATE insights SET working = 0 WHERE working AND at <= ?"
        database.count({"contemplation.expired": database.execute(sql, stamp(now - WORKING_FOR)).rowcount})
        database.execute(
            "DELETE FROM insights WHERE NOT kept AND at <= ? AND number NOT IN "
            "(SELECT number FROM insights WHERE rated_at NOT NULL ORDER BY rated_at DESC LIMIT ?)",
            stamp(now - SCRATCH_LASTS),
            RATINGS_THAT_COUNT,
        )

    def all(self) -> list[Insight]:
        """For an erasure, so also those that are never given out."""
        return [item.insight for item in self._database.records(Embedded, "SELECT record FROM insights")]

    def erase(self, ids: Iterable[str]) -> None:
        self._database.execute(f"DELETE FROM insights WHERE id {AMONG}", as_list(ids))

    def kept_ids(self) -> list[str]:
        return self._database.column("SELECT id FROM insights WHERE kept")

    def due_for_a_note(self) -> dict[str, str | None]:
        """The kept ones that are new or have grown, each with the hash of the note that was last written."""
        sql = (
            "SELECT id, note_hash FROM insights WHERE kept AND noted_at IS NOT at AND id NOT IN tainted ORDER BY number"
        )
        return {insight_id: note_hash for insight_id, note_hash in self._database.rows(sql)}

    def mark_noted(self, insight_id: str, note_hash: str) -> None:
        self._database.execute("UPDATE insights SET noted_at = at, note_hash = ? WHERE id = ?", note_hash, insight_id)

    def mark_unnoted(self, ids: Iterable[str]) -> None:
        self._database.execute(f"UPDATE insights SET noted_at = NULL, note_hash = NULL WHERE id {AMONG}", as_list(ids))

    def replace_note_hash(self, old: str, new: str) -> None:
        self._database.execute("UPDATE insights SET note_hash = ? WHERE note_hash = ?", new, old)

    def _ranked(self, items: list[Embedded]) -> list[Embedded]:
        """By significance, which each rating sways: a little for its type, and more for what is like it."""
        rated = self._select("rated_at NOT NULL ORDER BY rated_at DESC LIMIT ?", RATINGS_THAT_COUNT)

        def rank(item: Embedded) -> tuple[float, datetime]:
            sway = sum(
                (1 if other.insight.useful else -1)
                * (
                    SWAY_OF_A_TYPE * (other.insight.thought_type == item.insight.thought_type)
                    + MOST_SWAY * max(item.likeness_to(other), 0) ** 2
                )
                for other in rated
            )
            return item.insight.significance + max(-MOST_SWAY, min(sway, MOST_SWAY)), item.insight.time

        return sorted(items, key=rank, reverse=True)

    def _working(self, now: datetime) -> list[Embedded]:
        return self._select("working AND at > ? ORDER BY number DESC", stamp(now - WORKING_FOR))

    def _save(self, item: Embedded, *, is_working: bool) -> None:
        self._database.execute(
            "INSERT INTO insights (id, at, working, kept, record) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE "
            "SET at = excluded.at, working = excluded.working, kept = excluded.kept, record = excluded.record",
            *(item.insight.id, stamp(item.insight.time), is_working, item.insight.kept, item.model_dump_json()),
        )

    def _select(self, where: str, *parameters: object) -> list[Embedded]:
        sql = f"SELECT record FROM insights WHERE id NOT IN tainted AND {where}"
        found = self._database.records(Embedded, sql, *parameters)
        return Audiences(self._database).only_for(self._reader, found, lambda item: item.insight.id)
