"""The lines that wait for a brief, and what the owner has thought of earlier ones."""

from collections import Counter
from datetime import date, datetime, timedelta
from typing import Literal

from stillhouse.errors import NotFound
from stillhouse.memory.memory import Decided, Memory
from stillhouse.memory.tasks import TASKS
from stillhouse.store.database import Database
from stillhouse.store.lineage import link
from stillhouse.store.records import digest
from stillhouse.store.shelf import Shelf, Shelved
from stillhouse.text.periods import day_of
from stillhouse.workspace import Workspace

NEWS_FOR = timedelta(days=7)
KEPT_FOR = timedelta(days=60)

Part = Literal["due", "prepared", "asked", "changed", "disagreeing", "unanswered", "learned", "waiting", "received"]


class Line(Shelved):
    part: Part
    lead: str = ""
    """Code's words."""
    text: str = ""
    """Someone's own words, or the model's as the check left them."""
    source: str
    """Where to look it up."""
    sources: tuple[str, ...] = ()
    """The ids of all that it came from."""
    at: datetime
    due: date | None = None
    days_ahead: int = 0
    """So long before it is due, it is told once."""
    is_outside: bool = False
    task: str = ""
    """It goes when this is done."""
    read_on: tuple[date, ...] = ()

    @property
    def last_day(self) -> date:
        return self.due or day_of(self.at) + NEWS_FOR

    def is_for(self, day: date) -> bool:
        """It waits until it has been read, and is then told again only on its own day."""
        first = self.due - timedelta(self.days_ahead) if self.due and self.part == "due" else date.min
        is_news = day == self.due or all(read >= day for read in self.read_on)
        return max(first, day_of(self.at)) <= day <= self.last_day and is_news

    @property
    def kind(self) -> str:
        """What a rating of it speaks for: one file or sender, or else the whole part. As a hash, it names nobody."""
        return digest([self.part, self.source if self.part in ("due", "asked") else ""])[:16]


class Rating(Shelved):
    """Its id is its line's."""

    kind: str
    is_useful: bool


LINES = Shelf("lines", Line, 20_000)
RATINGS = Shelf("line_ratings", Rating, 500)


class LineRated(Decided):
    kind = "line"
    rating: Rating

    def redo(self, memory: Memory, at: datetime) -> None:
        RATINGS.put(memory.database, self.rating)


def add_line(database: Database, line: Line) -> bool:
    """Return whether it is new."""
    is_new = LINES.get(database, line.id) is None
    if is_new:
        LINES.put(database, line)
        link(database, line.id, line.sources)
    return is_new


def drop_old_lines(database: Database, today: date) -> None:
    for line in LINES.latest(database):
        if line.last_day < today - KEPT_FOR:
            LINES.remove(database, line.id)


def standing_of_kinds(database: Database) -> Counter[str]:
    """Useful, less needless."""
    scores = Counter[str]()
    for rating in RATINGS.latest(database):
        scores[rating.kind] += 1 if rating.is_useful else -1
    return scores


def rate_line(workspace: Workspace, line_id: str, *, is_useful: bool) -> None:
    database = workspace.database
    with workspace.writing("brief"), database.transaction():
        line = LINES.get(database, line_id)
        if not (line or TASKS.get(database, line_id)):
            raise NotFound(f"There is no line {line_id}. `stillhouse brief` shows each line's id.")
        rating = Rating(id=line_id, kind=line.kind if line else "", is_useful=is_useful)
        workspace.standing.note("well_received" if is_useful else "badly_received", line_id, workspace.clock())
        workspace.memory.decide(LineRated(rating=rating), workspace.clock())
