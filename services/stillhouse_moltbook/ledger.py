"""What must survive a restart: how long to keep off which requests, and the write that is under way."""

import secrets
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from stillhouse_moltbook.errors import AdapterError
from stillhouse_moltbook.folder import Folder
from stillhouse_moltbook.home import Delivery, Parcel, Solver
from stillhouse_moltbook.shapes import Challenge

FILE = "ledger.json"
FORMAT = 1
DAY = timedelta(days=1)
MOST_HANDLED = 2000
MOST_DELIVERIES = 200

Clock = Callable[[], datetime]
Lane = Literal["read", "write", "verify", "comment", "post"]
Cause = Literal["suspended", "key_refused", "unclaimed", "captcha", "rate_limited", "unreachable", "cooldown"]
"""The gravest first."""

# For an established account, and for one in its first day. The service is often looser, but has enforced these.
_COOLDOWNS = {
    "comment": (timedelta(seconds=21), timedelta(seconds=61)),
    "post": (timedelta(minutes=31), timedelta(minutes=121)),
}
_DAILY_COMMENTS = (50, 20)


def general_lane(lane: Lane) -> Lane:
    """Comments and posts have limits of their own, within those of all writing."""
    return "write" if lane in ("comment", "post") else lane


class Hold(BaseModel):
    lane: Lane
    until: datetime
    cause: Cause
    detail: str = ""


class Flight(BaseModel):
    parcel: Parcel
    remote_id: str | None = None
    challenge: Challenge | None = None
    answer: str | None = None
    """Once it is here, it may have been given."""
    solver: Solver | None = None
    delivery: Delivery | None = None


class Entries(BaseModel):
    format: int = FORMAT
    name: str = Field(default_factory=lambda: secrets.token_hex(8))
    holds: list[Hold] = []
    comments: list[datetime] = []
    strikes: int = 0
    """Challenges failed or lost in a row."""
    flight: Flight | None = None
    deliveries: list[Delivery] = []
    """The latest, since a home that is restored from a backup releases some of them again."""
    handled: list[str] = []
    """Notifications whose threads have been gone through."""


class Ledger:
    def __init__(self, folder: Folder, clock: Clock) -> None:
        self._folder = folder
        self.clock = clock
        stored = folder.read(FILE)
        try:
            self.entries = Entries.model_validate_json(stored or "{}")
        except ValidationError as error:
            raise AdapterError(f"{folder.path / FILE} is damaged. Delete it; nothing will be sent twice.") from error
        if self.entries.format > FORMAT:
            raise AdapterError(f"{folder.path / FILE} is from a later release. Upgrade Stillhouse.")
        if not stored:
            self.update()

    def update(self, **changes: object) -> None:
        entries = self.entries.model_copy(update=changes)
        self._folder.write(FILE, entries.model_dump_json())
        self.entries = entries

    def holds(self, *lanes: Lane) -> list[Hold]:
        """Those in force, on these lanes or on any. The one that ends last comes first."""
        found = [hold for hold in self.entries.holds if hold.until > self.clock() and (hold.lane in lanes or not lanes)]
        return sorted(found, key=lambda hold: hold.until, reverse=True)

    def hold(self, *holds: Hold) -> None:
        if holds:
            self.update(holds=[*self.holds(), *holds])

    def lift(self, cause: Cause) -> None:
        if any(hold.cause == cause for hold in self.holds()):
            self.update(holds=[hold for hold in self.holds() if hold.cause != cause])

    def spend(self, lane: Literal["comment", "post"], *, is_new_account: bool) -> None:
        """Before sending, so that a crash cannot forget it."""
        now = self.clock()
        most = _DAILY_COMMENTS[is_new_account]
        holds = [Hold(lane=lane, until=now + _COOLDOWNS[lane][is_new_account], cause="cooldown")]
        comments = [at for at in self.entries.comments if now - at < DAY]
        if lane == "comment":
            comments.append(now)
        if lane == "comment" and len(comments) >= most:
            detail = f"It has made its {most} comments for the day."
            holds.append(Hold(lane=lane, until=comments[-most] + DAY, cause="rate_limited", detail=detail))
        self.update(holds=[*self.holds(), *holds], comments=comments)

    def refund(self, lane: Lane) -> None:
        """For a write that certainly did not arrive."""
        holds = [hold for hold in self.holds() if (hold.lane, hold.cause) != (lane, "cooldown")]
        self.update(holds=holds, comments=self.entries.comments[: -1 if lane == "comment" else None])

    def note_handled(self, keys: list[str]) -> None:
        self.update(handled=[*self.entries.handled, *keys][-MOST_HANDLED:])
