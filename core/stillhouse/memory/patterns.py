"""Patterns: short lessons, each with the sources that support it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple, get_args

from stillhouse.errors import Conflict, NotFound
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.episode import SourceType, shown_name
from stillhouse.memory.grounds import Action, Grounds
from stillhouse.memory.keywords import PatternKeywords
from stillhouse.memory.sources import Source
from stillhouse.memory.states import State, States
from stillhouse.memory.strength import strength_at
from stillhouse.store.database import AMONG, Database, DayTotal, as_list
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, digest, stamp
from stillhouse.text.clean import one_line
from stillhouse.text.words import runs_of, words

ENTITY_KINDS = ("person", "thing", "relation")
OPENING_WORDS = 4


class Entity(Record):
    name: str
    kind: str


class NewPattern(Record):
    id: str
    text: str
    episodes: tuple[str, ...]
    valid_from: datetime
    entities: tuple[Entity, ...] = ()
    came_closed_at: datetime | None = None
    came_archived: bool = False
    """These two carry over what another system knew of an imported pattern."""


class Pattern(Record):
    id: str
    text: str
    state: State
    source_type: SourceType
    authors: tuple[str, ...]
    """Every outsider whom the call that wrote it had seen."""
    trust_score: float
    usable: bool
    is_public: bool = False
    """If not, only the owner's own answers may draw on it."""
    support: int
    """How many sources have said it."""
    strength: float | None
    """None if it never fades."""
    episodes: tuple[str, ...]
    """The episodes that its sources cite."""
    entities: tuple[Entity, ...]
    run_id: str | None
    valid_from: datetime
    valid_until: datetime | None
    learned_at: datetime
    successor: str | None
    replaces: tuple[str, ...]
    disputes: tuple[str, ...]


class PatternText(NamedTuple):
    number: int
    id: str
    text: str
    source_type: SourceType


class Patterns:
    """Within the store a pattern goes by its number, which is dense and so can index a matrix."""

    def __init__(self, database: Database, grounds: Grounds, states: States, keywords: PatternKeywords) -> None:
        self._database = database
        self._grounds = grounds
        self._states = states
        self._keywords = keywords

    def add(self, pattern: NewPattern, source: Source) -> int:
        number = self._database.insert(
            "patterns",
            id=pattern.id,
            text=pattern.text,
            fingerprint=fingerprint(pattern.text),
            opening=" ".join(next(runs_of(words(pattern.text), OPENING_WORDS), ())),
            source=source.id,
            source_type=source.source_type,
            valid_from=stamp(pattern.valid_from),
            learned_at=stamp(source.learned_at),
            came_closed_at=pattern.came_closed_at and stamp(pattern.came_closed_at),
            came_archived=pattern.came_archived,
        )
        self._database.execute_many(
            "INSERT OR IGNORE INTO entities VALUES (?, ?, ?, ?)",
            [(number, entity_key(entity.name), entity.name, entity.kind) for entity in pattern.entities],
        )
        self._keywords.all.add(number, pattern.text)
        link(self._database, pattern.id, [source.id])
        self.support(number, source, pattern.episodes)
        return number

    def support(self, number: int, source: Source, episodes: Sequence[str]) -> None:
        self._database.execute("INSERT OR IGNORE INTO supports VALUES (?, ?, ?)", number, source.id, as_list(episodes))
        self._states.refresh([number], source.learned_at)

    def use(self, pattern_ids: Iterable[str], now: datetime) -> None:
        """Count a use, at most once a day for each pattern."""
        sql = "INSERT OR IGNORE INTO uses VALUES (?, ?)"
        with self._database.transaction():
            numbers = [
                n for n in map(self.number_of, pattern_ids) if self._database.execute(sql, n, stamp(now)[:10]).rowcount
            ]
            self._states.refresh(numbers, now)
            self._database.count({"patterns_used": len(numbers)})

    def decide(self, pattern_id: str, action: Action, now: datetime) -> None:
        with self._database.transaction():
            number = self.number_of(pattern_id)
            if self._grounds.removal(number) == "erased":
                raise Conflict(f"{pattern_id} was erased, and nothing can bring it back.")
            self._grounds.add_decision(pattern_id, action, now)
            self._states.refresh([number], now)
            self._database.count({f"decisions.{action}": 1})

    def erase(self, numbers: Collection[int]) -> None:
        """The rows stay, since others are numbered after them and verdicts name them."""
        self._database.execute(f"DELETE FROM entities WHERE pattern {AMONG}", as_list(numbers))
        sql = f"UPDATE patterns SET text = '', fingerprint = '', opening = '' WHERE number {AMONG}"
        self._database.execute(sql, as_list(numbers))
        self._keywords.rebuild()

    def queue_for_judging(self, numbers: Iterable[int]) -> None:
        self._database.execute_many("INSERT OR IGNORE INTO unjudged VALUES (?)", [(number,) for number in numbers])

    def mark_judged(self, numbers: Iterable[int]) -> None:
        self._database.execute_many("DELETE FROM unjudged WHERE pattern = ?", [(number,) for number in numbers])

    def unjudged(self) -> list[int]:
        """The live patterns that wait to be compared with their neighbours: the most trusted first, then the oldest."""
        return self._database.column(
            "SELECT pattern FROM unjudged CROSS JOIN standing USING (pattern) WHERE state = 'live' "
            "ORDER BY trust_score DESC, pattern"
        )

    def number_of(self, pattern_id: str) -> int:
        number = self._database.value("SELECT number FROM patterns WHERE id = ?", pattern_id)
        if number is None:
            raise NotFound(f"There is no pattern {pattern_id}. `stillhouse search` shows the ids.")
        return int(number)

    def id_of(self, number: int) -> str:
        return str(self._database.value("SELECT id FROM patterns WHERE number = ?", number))

    def source_type(self, number: int) -> str:
        return str(self._database.value("SELECT source_type FROM patterns WHERE number = ?", number))

    def numbers_among(self, ids: Iterable[str]) -> list[int]:
        """Of those ids that are patterns'."""
        return self._database.column(f"SELECT number FROM patterns WHERE id {AMONG}", as_list(ids))

    def texts(self, numbers: Iterable[int]) -> list[PatternText]:
        """In the order given. It is far quicker than `get`."""
        sql = "SELECT number, patterns.id, text, source_type FROM json_each(?) CROSS JOIN patterns ON number = value"
        return [PatternText(*row) for row in self._database.rows(sql, as_list(numbers))]

    def all_words(self) -> Iterator[tuple[str, list[str]]]:
        """Each one's id, with its text and the names of its entities."""
        names = "SELECT coalesce(group_concat(name), '') FROM entities WHERE pattern = number"
        return ((name, texts) for name, *texts in self._database.execute(f"SELECT id, text, ({names}) FROM patterns"))

    def texts_except(self, ids: Iterable[str]) -> list[str]:
        return self._database.column(f"SELECT text FROM patterns WHERE id NOT {AMONG}", as_list(ids))

    def distilled_texts(self, numbers: Iterable[int], limit: int) -> list[str]:
        """Of the first of these that a run wrote, and that so are neither notes nor imported."""
        sql = (
            "SELECT text FROM json_each(?) AS given CROSS JOIN patterns ON number = value JOIN sources "
            "ON sources.id = source WHERE json_extract(record, '$.run_id') NOT NULL ORDER BY given.key LIMIT ?"
        )
        return self._database.column(sql, as_list(numbers), limit)

    def people_in(self, ids: Iterable[str]) -> list[str]:
        sql = f"SELECT name FROM entities JOIN patterns ON number = pattern WHERE kind = 'person' AND id {AMONG}"
        return self._database.column(sql, as_list(ids))

    def citing(self, episode: str) -> list[int]:
        return self._database.column(
            "SELECT DISTINCT pattern FROM edges JOIN supports ON source = child "
            "WHERE parent = ? AND ? IN (SELECT value FROM json_each(episodes)) ORDER BY pattern",
            episode,
            episode,
        )

    def live_with_text(self, text: str) -> list[int]:
        return self._database.column(
            "SELECT number FROM patterns CROSS JOIN standing ON pattern = number "
            "WHERE fingerprint = ? AND state = 'live'",
            fingerprint(text),
        )

    def texts_opening_with(self, openings: Iterable[str]) -> list[str]:
        """Without those that were withdrawn, or closed with their note, so that the same can be learned again."""
        return self._database.column(
            "SELECT text FROM patterns CROSS JOIN standing ON pattern = number "
            f"WHERE opening {AMONG} AND state != 'withdrawn' "
            "AND (state != 'closed' OR coalesce(successor, came_closed_at) NOT NULL) ORDER BY number",
            as_list(openings),
        )

    def in_state(self, state: State, *, least_trust: float = 0) -> list[int]:
        sql = "SELECT pattern FROM standing WHERE state = ? AND trust_score >= ?"
        return self._database.column(sql, state, least_trust)

    def not_in_states(self, *states: State) -> list[int]:
        return self._database.column(
            f"SELECT pattern FROM standing WHERE state NOT {AMONG} ORDER BY 1", as_list(states)
        )

    def learned_since(self, at: datetime) -> list[int]:
        sql = "SELECT number FROM patterns JOIN standing ON pattern = number WHERE state = 'live' AND learned_at >= ?"
        return self._database.column(sql, stamp(at))

    def usable(self) -> list[int]:
        """The live patterns that may enter a prompt whose output nobody reviews."""
        return self._database.column("SELECT pattern FROM standing WHERE state = 'live' AND usable")

    def strongest(self) -> list[int]:
        """The live patterns: those that never fade, then those that will last longest."""
        sql = "SELECT pattern FROM standing WHERE state = 'live' ORDER BY fades_at DESC NULLS FIRST, pattern DESC"
        return self._database.column(sql)

    def get(self, number: int, now: datetime) -> Pattern:
        database = self._database
        grounds = self._grounds
        [row] = database.rows(
            "SELECT *, EXISTS (SELECT 1 FROM verdicts WHERE subject = pattern OR object = pattern) AS is_judged "
            "FROM patterns JOIN standing ON pattern = number WHERE number = ?",
            number,
        )
        origin = grounds.origin(number)
        others = grounds.supports(number) if row["support"] > 1 else []
        replaced = (
            "SELECT DISTINCT object FROM verdicts JOIN standing ON pattern = object WHERE subject = ? AND successor = ?"
        )
        return Pattern(
            **dict(zip(row.keys(), row, strict=True)),
            authors=tuple(map(shown_name, origin.source.authors)),
            run_id=origin.source.run_id,
            is_public=Audiences(database).is_public(row["id"]),
            strength=strength_at(now, datetime.fromisoformat(row["fades_at"])) if row["fades_at"] else None,
            episodes=tuple(dict.fromkeys(episode for support in (origin, *others) for episode in support.episodes)),
            entities=tuple(Entity(**e) for e in database.rows("SELECT * FROM entities WHERE pattern = ?", number)),
            replaces=tuple(map(self.id_of, database.column(replaced, number, row["id"]))) if row["is_judged"] else (),
            disputes=tuple(map(self.id_of, grounds.disputes(number))) if row["is_judged"] else (),
        )

    def as_written(self, number: int, episodes: tuple[str, ...]) -> NewPattern:
        [row] = self._database.rows("SELECT * FROM patterns WHERE number = ?", number)
        entities = self._database.rows("SELECT * FROM entities WHERE pattern = ?", number)
        return NewPattern(**row, episodes=episodes, entities=tuple(Entity(**entity) for entity in entities))

    def count_by_state(self) -> dict[str, int]:
        counts = {state: self._database.tally(f"patterns.{state}.*") for state in sorted(get_args(State))}
        return {state: count for state, count in counts.items() if count}

    def count_usable(self) -> int:
        return self._database.tally("patterns.live.1")

    def by_day(self, since: date) -> dict[date, DayTotal]:
        return self._database.by_day("SELECT valid_from AS at, 1 AS value FROM patterns", since)


def fingerprint(text: str) -> str:
    return digest(one_line(text).casefold().rstrip(".!。"))[:16]


def entity_key(name: str) -> str:
    return " ".join(words(name))
