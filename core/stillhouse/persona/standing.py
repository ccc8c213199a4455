"""The agent's standing with its owner: what its conduct has earned, and how freely that lets it act outward."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, get_args

from stillhouse.errors import BadInput, Conflict
from stillhouse.memory.memory import Decided, Memory
from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.store.settings import Autonomy, Settings
from stillhouse.store.shelf import Shelf, Shelved

START = 30
POINTS_A_TIER = 25
MOST_GAIN_A_DAY = 6  # So that no busy night can buy a tier.
MAX_WINDOW_MINUTES = 480

Tier = Literal["untrusted", "limited", "trusted", "elevated"]
Conduct = Literal["fruitful_goal", "well_received", "badly_received", "failed_goal", "violation"]

POINTS: dict[Conduct, int] = {
    "fruitful_goal": 2,
    "well_received": 1,
    "badly_received": -2,
    "failed_goal": -3,
    "violation": -20,
}
_FREEST: dict[Tier, Autonomy] = {"untrusted": "approve", "limited": "guarded", "trusted": "auto", "elevated": "auto"}
_LOW_RISK: dict[Tier, tuple[str, ...]] = {
    "trusted": ("upvote", "follow"),
    "elevated": ("upvote", "follow", "comment", "reply"),
}


class Mark(Shelved):
    at: datetime
    conduct: Conduct | Literal["record_lost"]
    about: str
    points: int
    """What it came to, within the bounds."""

    score: int


class Window(Record):
    opened_at: datetime
    ends_at: datetime


MARKS = Shelf("marks", Mark, 200)
_LOGGED = "logged_mark"


class StandingChanged(Decided):
    """For the log, or a lost database would forgive everything."""

    kind = "standing"
    mark: Mark

    def redo(self, memory: Memory, at: datetime) -> None:
        MARKS.put(memory.database, self.mark)
        memory.database.set_fact(_LOGGED, self.mark.id)


def log_earlier_standing(memory: Memory, now: datetime) -> None:
    """That of a release which kept it in the database alone."""
    if not memory.database.fact(_LOGGED):
        for mark in MARKS.latest(memory.database, 1):
            memory.decide(StandingChanged(mark=mark), now)


@dataclass(frozen=True)
class Standing:
    memory: Memory
    settings: Settings

    @property
    def database(self) -> Database:
        return self.memory.database

    @property
    def score(self) -> int:
        return self._bounded(next((mark.score for mark in MARKS.latest(self.database, 1)), START))

    @property
    def tier(self) -> Tier:
        tiers: tuple[Tier, ...] = get_args(Tier)
        return tiers[min(self.score // POINTS_A_TIER, len(tiers) - 1)]

    @property
    def is_guest(self) -> bool:
        return self.settings.standing.posture == "guest"

    def reaches(self, tier: Tier) -> bool:
        return get_args(Tier).index(self.tier) >= get_args(Tier).index(tier)

    def note(self, conduct: Conduct, about: str, now: datetime) -> None:
        """The same conduct in the same matter counts once."""
        with self.database.transaction():
            marks = MARKS.latest(self.database)
            before = self.score
            points = POINTS[conduct]
            if any((mark.conduct, mark.about) == (conduct, about) for mark in marks):
                return
            gained = sum(max(mark.points, 0) for mark in marks if now - mark.at < timedelta(days=1))
            score = self._bounded(before + min(points, max(MOST_GAIN_A_DAY - gained, 0)))
            self.database.count({f"standing.{conduct}": 1})
            if score != before or points < 0:
                mark = Mark(
                    id=secrets.token_hex(8), at=now, conduct=conduct, about=about, points=score - before, score=score
                )
                self.memory.decide(StandingChanged(mark=mark), now)
            if not self.low_risk():
                self.close_window()

    def forfeit(self, now: datetime) -> None:
        """When the record of its conduct is lost. Any other score might be more than it had."""
        mark = Mark(id=secrets.token_hex(8), at=now, conduct="record_lost", about="", points=-self.score, score=0)
        self.memory.decide(StandingChanged(mark=mark), now)

    def close_window(self) -> None:
        self.database.set_fact("window", "")

    def freest(self) -> Autonomy:
        """The most that it leaves of the level that the owner chose."""
        if self.is_guest:
            return "approve"
        return _FREEST[self.tier] if self.settings.heartbeat.enabled else "auto"

    def low_risk(self) -> tuple[str, ...]:
        """The kinds of outward action that a window releases."""
        return () if self.is_guest else _LOW_RISK.get(self.tier, ())

    def window(self, now: datetime) -> Window | None:
        window = self.database.fact_as(Window, "window")
        return window if window and window.opened_at <= now < window.ends_at and self.low_risk() else None

    def open_window(self, minutes: int, now: datetime) -> None:
        """No minutes close it."""
        if not 0 <= minutes <= MAX_WINDOW_MINUTES:
            raise BadInput(f"A window may last from 0 to {MAX_WINDOW_MINUTES} minutes.")
        if minutes and self.is_guest:
            raise Conflict('A guest has each action approved. For a window, set standing.posture to "resident".')
        if minutes and not self.low_risk():
            raise Conflict(
                f"A window needs a standing of {POINTS_A_TIER * 2}, and the agent has {self.score}. "
                "Let it earn more, or raise standing.floor."
            )
        window = Window(opened_at=now, ends_at=now + timedelta(minutes=minutes))
        self.database.set_fact("window", window.model_dump_json())
        self.database.count({"standing.windows": bool(minutes)})

    def _bounded(self, score: int) -> int:
        return max(self.settings.standing.floor, min(score, self.settings.standing.ceiling))
