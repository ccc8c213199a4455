"""A source is one occasion of learning: a model call, or a statement taken as it stands.

Code fills it from everything the call saw. Nothing that a model says can change it.
"""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from stillhouse.memory.episode import SourceType, Span, circle_of
from stillhouse.memory.episodes import Logged
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import ERASED, link
from stillhouse.store.records import Record


class Source(Record):
    id: str
    run_id: str | None
    source_type: SourceType
    authors: tuple[str, ...]
    days: tuple[date, ...]
    seen: tuple[tuple[str, Span], ...]
    learned_at: datetime

    @classmethod
    def of(cls, source_id: str, seen: Sequence[tuple[Logged, Span]], at: datetime, run_id: str | None) -> "Source":
        types = {logged.episode.source_type for logged, _ in seen}
        if len(set(map(circle_of, types))) != 1:
            raise ValueError("a call must not mix the owner's, the agent's own and outside episodes")
        return cls(
            id=source_id,
            run_id=run_id,
            source_type=types.pop() if len(types) == 1 else "mixed",
            authors=tuple(sorted({author for logged, _ in seen for author in logged.episode.authors})),
            days=tuple(sorted({logged.day for logged, _ in seen})),
            seen=tuple((logged.id, span) for logged, span in seen),
            learned_at=at,
        )

    @property
    def episodes(self) -> list[str]:
        return list(dict.fromkeys(episode for episode, _ in self.seen))


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, source: Source) -> None:
        self._database.insert("sources", id=source.id, record=source.model_dump_json())
        link(self._database, source.id, source.episodes)

    def has(self, source_id: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM sources WHERE id = ?", source_id))

    def get(self, source_id: str) -> Source:
        return Source.model_validate_json(self._database.value("SELECT record FROM sources WHERE id = ?", source_id))

    def episodes_read_by(self, ids: Iterable[str]) -> list[str]:
        sql = f"SELECT DISTINCT parent FROM sources JOIN edges ON child = id WHERE id {AMONG} AND parent != ?"
        return self._database.column(sql, as_list(ids), ERASED)

    def runs_of(self, ids: Iterable[str]) -> list[str | None]:
        sql = f"SELECT json_extract(record, '$.run_id') FROM sources WHERE id {AMONG}"
        return self._database.column(sql, as_list(ids))

    def erase(self, ids: Iterable[str]) -> None:
        sql = f"UPDATE sources SET record = json_set(record, '$.authors', json('[]')) WHERE id {AMONG}"
        self._database.execute(sql, as_list(ids))

    def that_read(self, episode_id: str) -> list[Source]:
        """The sources that saw an episode and still count."""
        sql = "SELECT record FROM edges JOIN sources ON id = child WHERE parent = ? AND id NOT IN tainted"
        return self._database.records(Source, sql, episode_id)
