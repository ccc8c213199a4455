"""The index of the excerpts. A row has a span of a record in the log, and the headings that it stands under."""

import hashlib
import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

from pydantic import TypeAdapter

from stillhouse.memory.documents import Documents, Label
from stillhouse.memory.episodes import BY_REVOKED_AUTHOR, IS_GONE, Episodes, Logged
from stillhouse.memory.excerpt import Excerpt, excerpts_at, stretches_of
from stillhouse.memory.keywords import Keywords
from stillhouse.memory.readers import Reader
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import stamp
from stillhouse.text.cutting import Stretch
from stillhouse.text.times import local_time

LONGEST_PAUSE = timedelta(hours=1)

_STRETCH = TypeAdapter(Stretch, config={"defer_build": True})
_IN_A_FILE = "SELECT 1 FROM file_episodes WHERE episode = episodes.id"
_HELD_THEN = (
    f"at <= ?2 AND (NOT EXISTS ({_IN_A_FILE}) OR EXISTS ({_IN_A_FILE} AND since <= ?2 AND coalesce(until > ?2, 1)))"
)


class Placed(NamedTuple):
    thread: int
    """The same for all of one document, or of one conversation."""
    at: datetime
    is_owners: bool
    note: str
    """Its document, or else its episode."""
    files: list[str]
    """Those that hold it."""
    characters: int


class Excerpts:
    def __init__(self, database: Database, episodes: Episodes, documents: Documents) -> None:
        self._database = database
        self._episodes = episodes
        self._documents = documents
        self.keywords = Keywords(database, "excerpt_keywords")

    def add(self, logged: Logged) -> None:
        """A statement is a pattern already, and an event has nothing to read."""
        was_lost = self._database.value("SELECT 1 FROM excerpts WHERE episode = ? LIMIT 1", logged.id)
        if logged.episode.use != "experience" or was_lost:
            return
        label = self._documents.label(logged.id) if logged.episode.kind == "document" else None
        thread = self._thread_of(logged, label)
        fleeting_since = stamp(logged.recorded_at) if is_fleeting(logged) else None
        for excerpt in excerpts_at(logged, label, list(stretches_of(logged.episode))):
            searched = excerpt.searched
            number = self._database.insert(
                "excerpts",
                episode=logged.id,
                start=excerpt.start,
                stretch=_STRETCH.dump_json(excerpt.stretch).decode(),
                words=_hash(searched),
                thread=thread,
                is_owners=excerpt.passage.voice == "owner",
                fleeting_since=fleeting_since,
            )
            self.keywords.add(number, searched)

    def relabel(self, parts: Iterable[str]) -> None:
        """Their keywords follow their documents' names, and their vectors stay. One that has gone keeps its label."""
        for part in parts:
            label = self._documents.true_label(part)
            if label and label != self._documents.label(part):
                for number, excerpt in self._stored(part).items():
                    searched = replace(excerpt, label=label).searched
                    self.keywords.remove(number, excerpt.searched)
                    self.keywords.add(number, searched)
                    self._database.execute("UPDATE excerpts SET words = ? WHERE number = ?", _hash(searched), number)
                self._documents.set_label(part, label)

    def complete_spans(self) -> None:
        """For a home that kept only where each excerpt starts. Each keeps its id and its vector."""
        sql = "SELECT episode, json_group_array(start) FROM excerpts WHERE stretch IS NULL GROUP BY episode"
        for episode, starts in self._database.rows(sql):
            logged = self._episodes.load(episode)
            stretches = list(stretches_of(logged.episode, sorted(json.loads(starts)))) if logged else []
            for excerpt in excerpts_at(logged, None, stretches) if logged else ():
                self._database.execute(
                    "UPDATE excerpts SET stretch = ?, words = ? WHERE episode = ? AND start = ?",
                    *(_STRETCH.dump_json(excerpt.stretch).decode(), _hash(excerpt.searched), episode, excerpt.start),
                )
        self._delete(self._database.column("SELECT number FROM excerpts WHERE stretch IS NULL"))
        self._index_anew()

    def add_all(self, fleeting_since: datetime) -> None:
        """For a home from before there were excerpts, or dates in file names."""
        self._database.execute("DELETE FROM excerpt_vectors")
        self._database.execute("DELETE FROM excerpts")
        self.keywords.rebuild([])
        for logged in self._episodes.all():
            if logged.recorded_at >= fleeting_since or not is_fleeting(logged):
                self._episodes.refresh(logged)
                self.add(logged)

    def reader(self, reader: Reader = Reader.OWNER) -> Callable[[Iterable[int]], dict[int, Excerpt]]:
        """For one job, during which a long episode is loaded only once. What it reads lacks any damaged record."""
        sql = "SELECT number, episode FROM json_each(?) CROSS JOIN excerpts ON number = value"
        of_episode = lru_cache(8)(partial(self._stored, reader=reader))

        def read(numbers: Iterable[int]) -> dict[int, Excerpt]:
            rows = self._database.rows(sql, as_list(numbers))
            found = ((number, of_episode(episode).get(number)) for number, episode in rows)
            return {number: excerpt for number, excerpt in found if excerpt}

        return read

    def of_episode(self, episode_id: str) -> dict[int, Excerpt]:
        """Those that state something, by where they start. It need not be in the index."""
        found = list(self._stored(episode_id).values())
        logged = None if found else self._episodes.load(episode_id)
        if logged:
            found = excerpts_at(logged, None, list(stretches_of(logged.episode)))
        return {excerpt.start: excerpt for excerpt in found if excerpt.text}

    def _stored(self, episode_id: str, reader: Reader = Reader.OWNER) -> dict[int, Excerpt]:
        sql = "SELECT number, start, stretch FROM excerpts WHERE episode = ? AND stretch NOT NULL ORDER BY number"
        rows = self._database.rows(sql, episode_id)
        logged = self._episodes.load(episode_id) if rows else None
        if logged is None:
            return {}
        stretches = [_STRETCH.validate_json(row["stretch"]) for row in rows]
        placed = [(row["start"] - stretch.start, stretch) for row, stretch in zip(rows, stretches, strict=True)]
        excerpts = excerpts_at(logged, self._label_for(reader, episode_id), placed)
        return {row["number"]: excerpt for row, excerpt in zip(rows, excerpts, strict=True)}

    def _label_for(self, reader: Reader, part: str) -> Label | None:
        """A public part may since have got its name or its front matter from a private import."""
        label = self._documents.label(part)
        if label is None or reader is Reader.OWNER:
            return label
        public = self._database.value(
            f"SELECT count(*) FROM imports WHERE is_public AND id {AMONG}", as_list(label.origins)
        )
        return label if public == len(label.origins) else None

    def named(self, excerpt_id: str) -> Excerpt | None:
        episode, _, start = excerpt_id.partition("#")
        return next((it for it in self.of_episode(episode).values() if str(it.start) == start), None)

    def in_use(self, numbers: Iterable[int], reader: Reader, as_of: datetime | None) -> dict[int, Placed]:
        """Those that this reader may recall: by no revoked author, and still in their file, or in it at that time."""
        held = _HELD_THEN if as_of else f"?2 IS NULL AND NOT {IS_GONE}"
        rows = self._database.rows(
            "SELECT number, thread, at, is_owners, coalesce(document, episodes.id), json_extract(record, '$.files'), "
            "json_extract(stretch, '$[1]') - json_extract(stretch, '$[0]') FROM json_each(?1) AS wanted "
            "CROSS JOIN excerpts ON number = wanted.value CROSS JOIN episodes ON episodes.id = excerpts.episode "
            "LEFT JOIN labels ON labels.episode = episodes.id "
            f"WHERE use = 'experience' AND reader <= ?3 AND NOT {BY_REVOKED_AUTHOR} AND {held}",
            as_list(numbers),
            as_of and stamp(as_of),
            reader,
        )
        return {
            number: Placed(
                thread, datetime.fromisoformat(at), bool(is_owners), note, json.loads(files or "[]"), size or 0
            )
            for number, thread, at, is_owners, note, files, size in rows
        }

    def said_by_the_owner(self, query: str, limit: int) -> list[int]:
        """In no file, and best first."""
        match = self.keywords.match_for(query)
        sql = (
            "SELECT number FROM excerpt_keywords(?) AS found CROSS JOIN excerpts ON number = found.rowid "
            "WHERE is_owners AND NOT EXISTS (SELECT 1 FROM file_episodes WHERE episode = excerpts.episode) "
            "ORDER BY bm25(excerpt_keywords), number DESC LIMIT ?"
        )
        return self._database.column(sql, match, limit) if match else []

    def between(self, first: date, last: date, limit: int) -> list[int]:
        """Of these days, as `day_of` tells them: local ones, unless only a date is known."""
        bounds = [datetime.combine(first, time.min), datetime.combine(last, time.max)]
        bare = [stamp(bound.replace(tzinfo=UTC)) for bound in bounds]
        local = [stamp(local_time(bound.replace(microsecond=bound.microsecond or 1))) for bound in bounds]
        return self._database.column(
            "SELECT number FROM episodes CROSS JOIN excerpts ON episode = id "
            "WHERE use = 'experience' AND at BETWEEN min(?1, ?3) AND max(?2, ?4) "
            "AND iif(at LIKE '%T00:00:00.000000%', at BETWEEN ?1 AND ?2, at BETWEEN ?3 AND ?4) "
            "ORDER BY at DESC LIMIT ?5",
            *(*bare, *local, limit),
        )

    def after(self, number: int) -> list[int]:
        return self._database.column("SELECT number FROM excerpts WHERE number > ? ORDER BY 1", number)

    def count_after(self, number: int) -> int:
        return int(self._database.value("SELECT count(*) FROM excerpts WHERE number > ?", number))

    def drop_fleeting(self, before: datetime) -> None:
        numbers = self._database.column("SELECT number FROM excerpts WHERE fleeting_since < ?", stamp(before))
        for number, excerpt in self.reader()(sorted(numbers)).items():
            self.keywords.remove(number, excerpt.searched)
        self._delete(numbers)

    def erase(self, episodes: Collection[str]) -> None:
        """The keywords are written anew, since the index would keep a removed word beside a mark."""
        self._delete(self._database.column(f"SELECT number FROM excerpts WHERE episode {AMONG}", as_list(episodes)))
        self._index_anew()

    def _index_anew(self) -> None:
        left = self.after(0)
        read = self.reader()
        batches = (read(left[start : start + 1000]) for start in range(0, len(left), 1000))
        self.keywords.rebuild((number, excerpt.searched) for batch in batches for number, excerpt in batch.items())

    def _delete(self, numbers: Collection[int]) -> None:
        self._database.execute(f"DELETE FROM excerpt_vectors WHERE excerpt {AMONG}", as_list(numbers))
        self._database.execute(f"DELETE FROM excerpts WHERE number {AMONG}", as_list(numbers))

    def _thread_of(self, logged: Logged, label: Label | None) -> int:
        """A document is one thread. Other records that follow each other closely are taken for one conversation."""
        rows = self._database.rows(
            "SELECT number, thread, at, episode IN (SELECT episode FROM labels) "
            "FROM excerpts JOIN episodes ON id = episode ORDER BY number DESC LIMIT 1"
        )
        number, thread, at, is_a_document = rows[0] if rows else (0, 0, None, False)
        if label:
            sql = "SELECT thread FROM labels JOIN excerpts USING (episode) WHERE document = ? LIMIT 1"
            return int(self._database.value(sql, label.document) or number + 1)
        goes_on = at and abs(logged.at - datetime.fromisoformat(at)) <= LONGEST_PAUSE
        stands_alone = is_a_document or logged.episode.kind == "document" or is_fleeting(logged)
        return int(thread if goes_on and not stands_alone else number + 1)


def _hash(searched: str) -> int:
    return int.from_bytes(hashlib.sha256(searched.encode()).digest()[:8], signed=True)


def is_fleeting(logged: Logged) -> bool:
    """What the agent met on a platform comes in floods, and would make every search slower with each year."""
    return logged.episode.details.get("answer", "").startswith("out-")
