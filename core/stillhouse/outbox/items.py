"""What an adapter has read, and what became of each item."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from stillhouse.memory.episode import author_name
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.records import Record, digest, stamp
from stillhouse.text.clean import visible
from stillhouse.text.words import words

MAX_ITEM_CHARACTERS = 100_000

RemoteId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.:@-]{1,200}$")]


class Item(Record):
    """A post or a comment. All of it is outside text."""

    id: RemoteId
    author: str = Field("", max_length=200)
    title: str = Field("", max_length=1000)
    text: str = Field("", max_length=MAX_ITEM_CHARACTERS)
    community: str = Field("", pattern=r"^[A-Za-z0-9_.-]{0,60}$")
    flag: Literal["spam", "closed", "own"] | None = Field(None, description="The platform's reason not to answer it.")

    @property
    def whole(self) -> str:
        return visible(f"{self.title}\n\n{self.text}").strip()

    @property
    def fingerprint(self) -> str:
        """Numbers are left out, since they are what spam varies."""
        return digest([word for word in words(self.whole) if word.isalpha()])[:16]


class Sighting(Record):
    id: str
    author: str
    community: str
    at: datetime
    verdict: str
    """Why it was dropped, or `relevant`, `answered` or `unanswerable`."""
    score: float | None
    episode: str | None


class Seen:
    def __init__(self, database: Database, platform: str) -> None:
        self._database = database
        self._platform = platform

    def get(self, item_id: str) -> Sighting | None:
        return next(iter(self._select("id = ?", item_id)), None)

    def add(
        self, item: Item, verdict: str, now: datetime, score: float | None = None, episode: str | None = None
    ) -> None:
        """A second verdict replaces the first, and the rest stays."""
        self._database.execute(
            "INSERT INTO seen VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET verdict = excluded.verdict",
            *(self._platform, item.id, author_name(item.author), item.community, item.fingerprint),
            *(stamp(now), verdict, score, episode),
        )

    def has_text_of(self, item: Item) -> bool:
        sql = "SELECT 1 FROM seen WHERE fingerprint = ? AND id != ?"
        return bool(self._database.value(sql, item.fingerprint, item.id))

    def days_relevant(self, author: str) -> int:
        """On how many days this author has written something that the agent found relevant."""
        return len({sighting.at.date() for sighting in self._select("author = ? AND episode NOT NULL", author)})

    def unused_seeds(self, since: datetime) -> list[Sighting]:
        """The most relevant first."""
        return self._select(
            "episode NOT NULL AND at >= ? AND episode NOT IN seeds ORDER BY score DESC, at DESC", stamp(since)
        )

    def use_as_seeds(self, episodes: Iterable[str]) -> None:
        self._database.execute_many("INSERT OR IGNORE INTO seeds VALUES (?)", [(episode,) for episode in episodes])

    def _select(self, where: str, *parameters: object) -> list[Sighting]:
        rows = self._database.rows(f"SELECT * FROM seen WHERE platform = ? AND {where}", self._platform, *parameters)
        return [Sighting(**row) for row in rows]


def verdicts_between(database: Database, start: datetime, end: datetime) -> Counter[str]:
    """On every platform. What was addressed to the agent was never scored, and is left out."""
    sql = (
        "SELECT iif(episode NOT NULL, 'relevant', verdict), count(*) FROM seen WHERE at BETWEEN ? AND ? "
        "AND (episode NOT NULL OR verdict NOT IN ('answered', 'unanswerable')) GROUP BY 1"
    )
    return Counter({verdict: count for verdict, count in database.rows(sql, stamp(start), stamp(end))})


def forget_dropped(database: Database, before: datetime) -> None:
    database.execute("DELETE FROM seen WHERE at < ? AND verdict != 'answered' AND episode IS NULL", stamp(before))


def erase_sightings(database: Database, episodes: Iterable[str]) -> None:
    """The rows stay, or their items would be answered again."""
    sql = f"UPDATE seen SET author = '', fingerprint = '', episode = NULL WHERE episode {AMONG}"
    database.execute(sql, as_list(episodes))


def erase_sightings_of(database: Database, author: str) -> None:
    database.execute("UPDATE seen SET author = '', fingerprint = '' WHERE author = ?", author)
