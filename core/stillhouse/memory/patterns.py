"""Patterns: short lessons, each with the sources that support it."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from stillhouse.memory.episode import SourceType
from stillhouse.memory.keywords import Keywords
from stillhouse.memory.sources import Source, Sources
from stillhouse.memory.trust import trust_of
from stillhouse.store.database import Database, as_list
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, digest, stamp
from stillhouse.text.clean import one_line


class NewPattern(Record):
    id: str
    text: str
    episodes: tuple[str, ...]
    valid_from: datetime


class Support(Record):
    source: Source
    episodes: tuple[str, ...]


class Pattern(Record):
    id: str
    text: str
    source_type: SourceType
    authors: tuple[str, ...]
    """Every outsider whom the call that wrote it had seen."""
    trust_score: float
    support: int
    """How many sources have said it."""
    episodes: tuple[str, ...]
    """The episodes that its sources cite."""
    run_id: str | None
    valid_from: datetime
    valid_until: datetime | None
    learned_at: datetime


class Patterns:
    """Within the store a pattern goes by its number, which is dense and so can index a matrix."""

    def __init__(self, database: Database, sources: Sources, keywords: Keywords) -> None:
        self._database = database
        self._sources = sources
        self._keywords = keywords

    def add(self, pattern: NewPattern, source: Source) -> int:
        number = self._database.insert(
            "patterns",
            id=pattern.id,
            text=pattern.text,
            fingerprint=fingerprint(pattern.text),
            source=source.id,
            source_type=source.source_type,
            valid_from=stamp(pattern.valid_from),
            learned_at=stamp(source.learned_at),
        )
        self._database.insert("history", pattern=number, at=stamp(source.learned_at), state="live")
        self._keywords.add(number, pattern.text)
        link(self._database, pattern.id, [source.id])
        self.support(number, source, pattern.episodes)
        return number

    def support(self, number: int, source: Source, episodes: Sequence[str]) -> None:
        self._database.execute("INSERT OR IGNORE INTO supports VALUES (?, ?, ?)", number, source.id, as_list(episodes))
        sources = [support.source for support in self.supports(number)]
        trust = trust_of(sources[0].source_type, sources)
        self._database.execute(
            "INSERT OR REPLACE INTO standing VALUES (?, 'live', NULL, ?, ?, ?)",
            number,
            trust.score,
            trust.usable,
            len(sources),
        )

    def supports(self, number: int) -> list[Support]:
        """In the order of learning, so the first is the one that wrote it."""
        rows = self._database.rows("SELECT source, episodes FROM supports WHERE pattern = ? ORDER BY rowid", number)
        return [Support(source=self._sources.get(source), episodes=json.loads(cited)) for source, cited in rows]

    def number_of(self, pattern_id: str) -> int | None:
        number: int | None = self._database.value("SELECT number FROM patterns WHERE id = ?", pattern_id)
        return number

    def live_with_text(self, text: str) -> list[int]:
        return self._database.column(
            "SELECT number FROM patterns JOIN standing ON pattern = number WHERE fingerprint = ? AND state = 'live'",
            fingerprint(text),
        )

    def get(self, number: int) -> Pattern:
        [row] = self._database.rows("SELECT * FROM patterns JOIN standing ON pattern = number WHERE number = ?", number)
        supports = self.supports(number)
        return Pattern(
            **row,
            authors=supports[0].source.authors,
            run_id=supports[0].source.run_id,
            episodes=_distinct(episode for support in supports for episode in support.episodes),
        )

    def count_live(self, *, usable_only: bool = False) -> int:
        sql = "SELECT count(*) FROM standing WHERE state = 'live' AND usable >= ?"
        return int(self._database.value(sql, usable_only))


def fingerprint(text: str) -> str:
    return digest(one_line(text).casefold().rstrip(".!。"))[:16]


def _distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(values))
