"""The stores of one home, and the writes that span several of them."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime
from itertools import count, islice
from typing import ClassVar

from stillhouse.errors import Notify
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.cases import Cases
from stillhouse.memory.documents import Documents
from stillhouse.memory.episode import Episode
from stillhouse.memory.episodes import Episodes, Logged
from stillhouse.memory.erasures import ERASING, erased_by, lost_by
from stillhouse.memory.excerpt_vectors import ExcerptVectors
from stillhouse.memory.excerpts import Excerpts
from stillhouse.memory.followed import Followed
from stillhouse.memory.grounds import Grounds
from stillhouse.memory.imports import Imports
from stillhouse.memory.keywords import PatternKeywords
from stillhouse.memory.log import Entry, EpisodeLog, Head, Line
from stillhouse.memory.noise import NoisePile
from stillhouse.memory.notes import Notes
from stillhouse.memory.patterns import NewPattern, Patterns
from stillhouse.memory.sources import Source, Sources
from stillhouse.memory.states import States
from stillhouse.memory.text_vectors import forget_text_vectors
from stillhouse.memory.vector_table import VectorIndex, VectorTable
from stillhouse.store.database import Database
from stillhouse.store.home import REPAIR
from stillhouse.store.records import Record, make_id

CATCH_UP_BATCH = 500
UNINDEXED = "unindexed"
UNSPANNED = "unspanned"
UNFILED = "unfiled"
UNSORTED = "unsorted"
FROM_THE_PAST = "from_the_past"

Redo = Callable[["Memory", Logged], None]
"""Makes again a decision that the log holds."""


class Decided(Record):
    """A decision of the owner's, as the log holds it, so that it outlives the database.

    Each feature has its own kinds. It is logged as the last step of the transaction that makes it, since the log cannot
    be rolled back. It is redone when the database turns out not to have it.
    """

    kind: ClassVar[str]
    holds_in_a_fork: ClassVar[bool] = False

    def quotes(self) -> Iterable[str]:
        """The ids of what it holds the words of. An erasure that reaches one takes this record too."""
        return ()

    def redo(self, memory: "Memory", at: datetime) -> None:
        """It adds nothing to the log, and changes nothing in a database that has the decision already."""
        raise NotImplementedError


class Memory:
    """Whoever calls a method that writes holds the writer's lock."""

    def __init__(self, database: Database, log: EpisodeLog, index: VectorIndex, state_id: str, redo: "Redo") -> None:
        self.state_id = state_id
        self._redo = redo
        self.database = database
        self.audiences = Audiences(database)
        self.episodes = Episodes(database, log)
        self.documents = Documents(database)
        self.excerpts = Excerpts(database, self.episodes, self.documents)
        self.notes = Notes(database)
        self.excerpt_vectors = ExcerptVectors(database, self.excerpts)
        self.cases = Cases(database)
        self.imports = Imports(database)
        self.followed = Followed(database)
        self.sources = Sources(database)
        self.keywords = PatternKeywords(database)
        self.grounds = Grounds(database, self.sources)
        self.states = States(database, self.grounds, self.keywords)
        self.patterns = Patterns(database, self.grounds, self.states, self.keywords)
        self.noise = NoisePile(database, log.folder.with_name("noise"))
        self.vectors = VectorTable(database)
        self.index = index

    def record(self, episodes: Iterable[Episode], now: datetime) -> list[Logged]:
        """Store the episodes that are new: in the log first, then in the database."""
        by_id = {episode.id: episode for episode in episodes}
        with self.database.transaction():  # Its lock also keeps a server's threads from appending at once.
            self.catch_up(lambda _: None)  # Another thread may have failed between the log and the database.
            new = [episode for episode_id, episode in by_id.items() if not self.episodes.has(episode_id)]
            return self._index(self.episodes.log.append(self.episodes.head(), new, now)) if new else []

    def log_decisions(
        self,
        decisions: Iterable[Decided],
        now: datetime,
        episodes: Iterable[Episode] = (),
        *,
        following: Iterable[Episode] = (),
    ) -> None:
        """As the last step of the transaction that has made them. `episodes` go before them, in the same write."""
        # The place makes each a new record, even if the owner has decided the same before.
        places = count(self.episodes.head().seq + 1)
        self.record([*episodes, *(self._as_episode(it, next(places)) for it in decisions), *following], now)

    def decide(self, decided: Decided, now: datetime) -> None:
        """For a decision that is made just as it is redone."""
        with self.database.transaction():
            decided.redo(self, now)
            self.log_decisions([decided], now)

    def _as_episode(self, decided: Decided, place: int) -> Episode:
        details = {
            "home": self.state_id,
            "place": str(place),
            "quotes": " ".join(decided.quotes()),
            "record": decided.model_dump_json(),
        }
        return Episode(kind=decided.kind, use="decision", source_type="owner", details=details)

    def index_texts(self, fleeting_since: datetime) -> None:
        """After an upgrade that has changed how they are indexed."""
        with self.database.transaction():
            self.keywords.rebuild()
            self.excerpts.add_all(fleeting_since)
            self.cases.add_ratings(self.episodes.all())
            self.database.set_fact(UNINDEXED, "")

    def complete_spans(self) -> None:
        """After an upgrade from a release that cut each excerpt anew whenever it was read."""
        with self.database.transaction():
            self.excerpts.complete_spans()
            self.database.set_fact(UNSPANNED, "")

    def sort_episodes(self) -> None:
        """After an upgrade from a release that kept no audiences."""
        ids = []
        for logged in self.episodes.all():
            self.episodes.refresh(logged)
            ids.append(logged.id)
        self.audiences.sort(ids)

    def is_behind_log(self) -> bool:
        return not self.episodes.log.ends_at(self.episodes.head())

    @property
    def is_from_the_past(self) -> bool:
        """Whether a repair has brought back an older database, which is catching up."""
        return bool(self.database.fact(FROM_THE_PAST))

    def erasing(self) -> set[str]:
        """The ids that the log says are to be erased, until that has been seen through."""
        return set((self.database.fact(ERASING) or "").split())

    def erase(self, ids: Collection[str]) -> None:
        """Blank what the database holds of these episodes, sources and patterns."""
        numbers = self.patterns.numbers_among(ids)
        self.episodes.erase(ids)
        self.excerpts.relabel(part for part in self.documents.erase(ids) if not self.episodes.is_erased(part))
        self.excerpts.erase(ids)
        self.cases.erase(ids)
        self.imports.forget_erased()
        self.sources.erase(ids)
        self.patterns.erase(numbers)
        self.vectors.erase(numbers)
        forget_text_vectors(self.database)

    def end_erasure(self) -> None:
        self.database.set_fact(ERASING, "")

    def catch_up(self, notify: Notify) -> None:
        """Finish what a crash left between the log and the database."""
        if self.is_behind_log():
            with self.database.transaction():
                self._catch_up(notify)

    def _catch_up(self, notify: Notify) -> None:
        repair = self.episodes.log.repair()
        if repair:
            notify(repair)
            self.database.count({"torn_lines_repaired": 1})
        lines = self.episodes.log.after(self.episodes.head())
        recovered = 0
        while batch := list(islice(lines, CATCH_UP_BATCH)):
            recovered += len(self._index(batch, redo=True))
        if recovered:
            notify(f"Recovered {recovered} record(s) that were in the episode log but not in the database.")
            self.database.count({"records_recovered": recovered})
        head = self.episodes.head()
        path = self.episodes.log.folder / head.file
        if head.seq and not (path.exists() and path.stat().st_size >= head.size):
            notify(f"{path} is shorter than what was written to it. {REPAIR}")

    def add_reading(self, source: Source) -> int:
        """Store a call's source, and mark what it saw as read. Return how many episodes that completes."""
        self.sources.add(source)
        return sum(map(self.update_unread, source.episodes))

    def update_unread(self, episode_id: str) -> bool:
        sources = self.sources.that_read(episode_id)
        read = [span for source in sources for seen, span in source.seen if seen == episode_id]
        return self.episodes.set_read(episode_id, read)

    def _index(self, lines: Sequence[Line], *, redo: bool = False) -> list[Logged]:
        indexed = []
        with self.database.transaction():
            for line in lines:
                assert line.entry
                if not self.episodes.has(line.entry.id):
                    indexed += self._index_new(line, line.entry, redo=redo)
                self.episodes.set_head(Head(seq=line.entry.seq, hash=line.entry.hash, file=line.file, size=line.end))
            self.audiences.sort(logged.id for logged in indexed)
        return indexed

    def _index_new(self, line: Line, entry: Entry, *, redo: bool) -> list[Logged]:
        if entry.is_tombstone:
            self.episodes.index_tombstone(line, entry)
            return []
        logged = self.episodes.index(line, entry)
        self.excerpts.add(logged)
        self.cases.add(logged)
        if logged.episode.use == "statement":
            self._state(logged)
        if logged.episode.use == "decision" and redo:
            self._redo(self, logged)
        if logged.episode.use == "gap":
            self.episodes.mark_lost(lost_by(entry))
        erased = erased_by(entry)
        if erased:  # Noted here, so that the log alone can see an erasure through.
            self.database.set_fact(ERASING, " ".join([self.database.fact(ERASING) or "", *erased]))
        return [logged]

    def _state(self, statement: Logged) -> None:
        """Turn a statement into a pattern. It happens while indexing, so that the log alone can restore it."""
        episode = statement.episode
        seen = [(statement, (0, episode.characters))]
        source = Source.of(make_id("src", statement.id), seen, statement.recorded_at, run_id=None)
        if self.sources.has(source.id):  # Its record was lost, and it has been imported again.
            return
        self.sources.add(source)
        closed_at = episode.details.get("valid_until")
        pattern = NewPattern(
            id=make_id("pat", statement.id),
            text=episode.text,
            episodes=(statement.id,),
            valid_from=statement.at,
            came_closed_at=datetime.fromisoformat(closed_at) if closed_at else None,
            came_archived="archived" in episode.details,
        )
        if not (pattern.came_closed_at or pattern.came_archived):
            for number in self.patterns.live_with_text(episode.text):
                if self.patterns.source_type(number) == source.source_type:
                    self.patterns.support(number, source, [statement.id])
                    return
        number = self.patterns.add(pattern, source)
        if source.source_type == "owner":  # Imported knowledge is not compared with itself: that would take weeks.
            self.patterns.queue_for_judging([number])
