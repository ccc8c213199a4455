"""The index of the log: where each episode is, and how much of it is still unread."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta

from pydantic import ValidationError

from stillhouse.memory.episode import Episode, Span, without
from stillhouse.memory.log import Entry, EpisodeLog, Head, Line
from stillhouse.memory.readers import Reader
from stillhouse.store.database import AMONG, Database, DayTotal, as_list
from stillhouse.store.lineage import author_node, link, note_drawn
from stillhouse.store.records import Record, stamp

BY_REVOKED_AUTHOR = "EXISTS (SELECT 1 FROM edges JOIN revoked ON parent = author WHERE child = episodes.id)"
IS_GONE = "(SELECT count(*) > 0 AND count(until) = count(*) FROM file_episodes WHERE episode = episodes.id)"
"""Whether it has left every file that held it."""
_IS_A_DOCUMENT = (
    "EXISTS (SELECT 1 FROM file_episodes JOIN documents USING (file) "
    "WHERE episode = episodes.id AND NOT coalesce(json_extract(documents.record, '$.records'), 0))"
)
_OF_THE_REVOKED = "SELECT child FROM revoked CROSS JOIN edges ON parent = author"
_IN_USE = f"NOT {BY_REVOKED_AUTHOR} AND NOT {IS_GONE}"
TO_DISTILL = f"unread IS NOT NULL AND gated_by IS NULL AND {_IN_USE}"


class Logged(Record):
    """An episode with what the log adds to it."""

    id: str
    recorded_at: datetime
    episode: Episode

    @classmethod
    def of(cls, entry: Entry) -> "Logged":
        episode = Episode.model_validate(entry.payload)
        return cls(id=entry.id, recorded_at=datetime.fromisoformat(entry.recorded_at), episode=episode)

    @property
    def at(self) -> datetime:
        return min(self.own_time or self.recorded_at, self.recorded_at)

    @property
    def own_time(self) -> datetime | None:
        """None if only the day of import is known. A file's time of that same day may be that of a download."""
        changed_at = self.episode.changed_at
        is_older = changed_at and self.recorded_at - changed_at > timedelta(days=1)
        return self.episode.dated or (changed_at if is_older else None)

    @property
    def is_ahead(self) -> bool:
        """Whether it claims a time that had not come. Less than a day may be a time zone."""
        return bool(self.episode.dated and self.episode.dated - self.recorded_at > timedelta(days=1))

    @property
    def day(self) -> date:
        """The day that counts towards trust."""
        return (self.at if self.episode.witnessed else self.recorded_at).date()


class Unread(Record):
    episode: str
    spans: list[Span]
    failures: int
    gated: bool
    admitted: bool
    """Whether the owner has let it past the noise gate."""


class Episodes:
    def __init__(self, database: Database, log: EpisodeLog) -> None:
        self._database = database
        self.log = log

    def head(self) -> Head:
        return self._database.fact_as(Head, "head") or Head()

    def set_head(self, head: Head) -> None:
        self._database.set_fact("head", head.model_dump_json())

    def has(self, episode_id: str) -> bool:
        """One that was lost can be imported again."""
        return self.use_of(episode_id) not in (None, "lost")

    def index(self, line: Line, entry: Entry) -> Logged:
        logged = Logged.of(entry)
        episode = logged.episode
        self._database.execute("DELETE FROM episodes WHERE id = ? AND use = 'lost'", entry.id)
        self._database.insert(
            "episodes",
            id=entry.id,
            seq=entry.seq,
            hash=entry.hash,
            file=line.file,
            offset=line.offset,
            use=episode.use,
            at=stamp(logged.at),
            characters=episode.characters,
            first_reader=episode.first_reader,
            unread=as_list([(0, episode.characters)]) if episode.use == "experience" else None,
        )
        link(self._database, entry.id, map(author_node, episode.authors))
        note_drawn(self._database, entry.id, filter(None, [episode.written_in]))
        return logged

    def index_tombstone(self, line: Line, entry: Entry) -> None:
        place = {"id": entry.id, "seq": entry.seq, "hash": entry.hash, "file": line.file, "offset": line.offset}
        self._database.execute("DELETE FROM episodes WHERE id = ? AND use = 'lost'", entry.id)
        self._database.insert("episodes", **place, use="erased", at=entry.recorded_at, characters=0)

    def use_of(self, episode_id: str) -> str | None:
        """As the episode gave it, or `erased` or `lost`. None if there is no such episode."""
        use: str | None = self._database.value("SELECT use FROM episodes WHERE id = ?", episode_id)
        return use

    def has_left_its_files(self, episode_id: str) -> bool:
        return bool(self._database.value(f"SELECT {IS_GONE} FROM episodes WHERE id = ?", episode_id))

    def is_erased(self, episode_id: str) -> bool:
        return self.use_of(episode_id) == "erased"

    def lacks_any(self, ids: Iterable[str]) -> bool:
        return any(self.use_of(episode_id) in (None, "lost", "erased") for episode_id in ids)

    def of_that_time(self, at: datetime) -> list[Logged]:
        ids = self._database.column("SELECT id FROM episodes WHERE use = 'experience' AND at = ? LIMIT 20", stamp(at))
        return list(filter(None, map(self.load, ids)))

    def unread_spans(self, episode_id: str) -> list[Span]:
        spans = json.loads(self._database.value("SELECT unread FROM episodes WHERE id = ?", episode_id) or "[]")
        return [(start, end) for start, end in spans]

    def erase(self, ids: Collection[str]) -> None:
        sql = f"UPDATE episodes SET use = 'erased', unread = NULL, failure = NULL, gated_by = NULL WHERE id {AMONG}"
        self._database.execute(sql, as_list(ids))

    def erase_from_log(self, ids: Collection[str]) -> None:
        files = self._database.column(f"SELECT DISTINCT file FROM episodes WHERE id {AMONG}", as_list(ids))
        self.log.erase(files, ids)

    def mark_lost(self, seqs: Iterable[int]) -> None:
        sql = f"UPDATE episodes SET use = 'lost', unread = NULL WHERE use != 'erased' AND seq {AMONG}"
        self._database.execute(sql, as_list(seqs))

    def relocate(self, files: Iterable[str]) -> None:
        """Find the records of these files again, after a repair has moved them."""
        head = self.head()
        for name in files:
            for line in self.log.lines(self.log.folder / name):
                assert line.entry
                sql = "UPDATE episodes SET offset = ? WHERE id = ? AND seq = ?"
                self._database.execute(sql, line.offset, line.entry.id, line.entry.seq)
                if line.entry.seq == head.seq:
                    self.set_head(head.model_copy(update={"size": line.end}))

    def last_lived(self) -> int:
        """The place in the log of the last record that is not a decision, or 0."""
        sql = "SELECT seq FROM episodes WHERE use != 'decision' ORDER BY rowid DESC LIMIT 1"
        return int(self._database.value(sql) or 0)

    def hashes(self) -> dict[int, str]:
        """Of each record that was acknowledged, by its place in the log."""
        return {seq: known for seq, known in self._database.rows("SELECT seq, hash FROM episodes")}

    def by_author(self, author: str) -> list[str]:
        sql = "SELECT child FROM edges JOIN episodes ON id = child WHERE parent = ?"
        return self._database.column(sql, author_node(author))

    def private_after(self, seq: int, since: datetime) -> list[str]:
        """The experiences and statements that came from no network and are part of no document, oldest first."""
        return self._database.column(
            "SELECT id FROM episodes WHERE use IN ('experience', 'statement') AND at > ? AND seq > ? "
            f"AND first_reader = ? AND {_IN_USE} AND NOT {_IS_A_DOCUMENT} ORDER BY seq",
            *(stamp(since), seq, Reader.OWNER),
        )

    def happenings(self, since: datetime | None, limit: int) -> list[Logged]:
        """The last experiences and events that are not tainted, oldest first."""
        ids = self._database.column(
            "SELECT id FROM episodes WHERE use NOT IN ('statement', 'decision', 'gap') AND at >= ? "
            "AND id NOT IN tainted ORDER BY at DESC, seq DESC LIMIT ?",
            stamp(since) if since else "",
            limit,
        )
        return list(filter(None, map(self.load, reversed(ids))))

    def decisions(self) -> Iterator[Logged]:
        ids = self._database.column("SELECT id FROM episodes WHERE use = 'decision' ORDER BY seq")
        return filter(None, map(self.load, ids))

    def all(self) -> Iterator[Logged]:
        """In the order of the log, up to the head, without decisions. None is checked against its hash."""
        last = self.head().seq
        for line in (line for path in self.log.files() for line in self.log.lines(path)):
            if (
                line.entry
                and line.entry.payload
                and line.entry.seq <= last
                and line.entry.payload.get("use") != "decision"
            ):
                with suppress(ValidationError):
                    yield Logged.of(line.entry)

    def load(self, episode_id: str) -> Logged | None:
        """None if the record is missing, or was altered or erased."""
        for row in self._database.rows("SELECT file, offset, hash FROM episodes WHERE id = ?", episode_id):
            entry = self.log.find(*row)
            if entry:
                return Logged.of(entry)
        return None

    def unread(
        self, *, since: datetime | None = None, gate: str | None = None, with_documents: bool = True
    ) -> list[Unread]:
        """Oldest first, but those that have failed go last, so that they cannot block the others.

        Noise is left out, unless `gate` is given and differs from the gate that set it aside.
        """
        rows = self._database.rows(
            f"SELECT * FROM episodes WHERE unread IS NOT NULL AND {_IN_USE} AND at >= ? "
            f"AND (gated_by IS NULL OR gated_by != ?) AND (? OR NOT {_IS_A_DOCUMENT}) ORDER BY failures, at, seq",
            stamp(since) if since else "",
            gate,
            with_documents,
        )
        return [
            Unread(
                episode=row["id"],
                spans=json.loads(row["unread"]),
                failures=row["failures"],
                gated=row["gated_by"] is not None,
                admitted=row["admitted"],
            )
            for row in rows
        ]

    def latest(self, limit: int, *, since: datetime | None = None) -> list[Logged]:
        """Experiences, newest first, without the noise and those by revoked authors."""
        ids = self._database.column(
            "SELECT id FROM episodes WHERE use = 'experience' AND at >= ? AND gated_by IS NULL "
            f"AND {_IN_USE} ORDER BY at DESC, seq DESC LIMIT ?",
            stamp(since) if since else "",
            limit,
        )
        return list(filter(None, map(self.load, ids)))

    def in_use(self, ids: Iterable[str]) -> list[str]:
        return self._database.column(f"SELECT id FROM episodes WHERE id {AMONG} AND {_IN_USE}", as_list(ids))

    def newest_of(self, ids: Iterable[str], limit: int) -> list[str]:
        sql = f"SELECT id FROM episodes WHERE id {AMONG} AND id NOT IN tainted ORDER BY seq DESC LIMIT ?"
        return self._database.column(sql, as_list(ids), limit)

    def refresh(self, logged: Logged) -> None:
        """What an earlier release did not work out from its record."""
        sql = "UPDATE episodes SET at = ?1, first_reader = ?2 WHERE id = ?3 AND (at != ?1 OR first_reader != ?2)"
        self._database.execute(sql, stamp(logged.at), logged.episode.first_reader, logged.id)
        note_drawn(self._database, logged.id, filter(None, [logged.episode.written_in]))

    def count_unread(self) -> int:
        """Few have a revoked author or have left a file, so only those are looked into."""
        doubtful = f"id IN ({_OF_THE_REVOKED} UNION SELECT episode FROM file_episodes WHERE until NOT NULL)"
        in_use = f"(NOT {doubtful} OR {_IN_USE})"
        sql = f"SELECT count(*) FROM episodes WHERE unread IS NOT NULL AND gated_by IS NULL AND {in_use}"
        return int(self._database.value(sql))

    def count_ignored(self) -> int:
        sql = f"SELECT count(*) FROM episodes WHERE id IN ({_OF_THE_REVOKED}) AND +unread IS NOT NULL"
        return int(self._database.value(sql))

    def set_read(self, episode_id: str, read: Iterable[Span]) -> bool:
        """Record all that has been read of an episode. Return whether that is the whole of it."""
        unread = [(0, self._database.value("SELECT characters FROM episodes WHERE id = ?", episode_id) or 0)]
        for span in read:
            unread = without(unread, span)
        self._database.execute(
            "UPDATE episodes SET unread = ? WHERE id = ? AND use = 'experience'",
            as_list(unread) if unread else None,
            episode_id,
        )
        return not unread

    def mark_failed(self, episode_id: str, reason: str) -> None:
        self._database.execute(
            "UPDATE episodes SET failures = failures + 1, failure = ? WHERE id = ?", reason, episode_id
        )

    def count(self, use: str) -> int:
        return self._database.tally(f"episodes.{use}")

    def count_up_to(self, seq: int) -> int:
        return int(self._database.value("SELECT count(*) FROM episodes WHERE seq <= ? AND use != 'lost'", seq))

    def kinds_between(self, start: datetime, end: datetime) -> Counter[str]:
        """Of the experiences that happened in that time, whenever they were stored."""
        sql = "SELECT id FROM episodes WHERE use = 'experience' AND at BETWEEN ? AND ?"
        found = map(self.load, self._database.column(sql, stamp(start), stamp(end)))
        return Counter(logged.episode.kind for logged in found if logged)

    def by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day("SELECT at, 1 AS value FROM episodes WHERE use = 'experience'", since)

    def failures(self) -> dict[str, int]:
        """How many unread episodes have failed, by their last reason."""
        rows = self._database.rows(
            "SELECT failure, count(*) FROM episodes WHERE unread IS NOT NULL AND failures > 0 AND gated_by IS NULL "
            f"AND {_IN_USE} GROUP BY failure"
        )
        return {reason: count for reason, count in rows}
