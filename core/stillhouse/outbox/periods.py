"""When the agent may act outward, and how freely. Only the owner and the schedule decide that, never an adapter."""

import secrets
from collections.abc import Mapping
from datetime import datetime, timedelta

from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.store.settings import Autonomy, OutwardSettings

OVERRUN = timedelta(minutes=30)


class Period(Record):
    id: str
    autonomy: Autonomy
    started_at: datetime
    ends_at: datetime
    closed: bool = False
    """The adapter closes it, once the time is up and it has finished what it had begun."""

    def is_open(self, now: datetime) -> bool:
        return not self.closed and now < self.ends_at + OVERRUN


class Periods:
    def __init__(self, database: Database) -> None:
        self._database = database

    def latest(self) -> Period | None:
        return self._database.fact_as(Period, "period")

    def current(self, now: datetime) -> Period | None:
        period = self.latest()
        return period if period and period.is_open(now) else None

    def begin(self, minutes: int, autonomy: Autonomy, now: datetime) -> Period:
        """It takes the place of one that is open."""
        ends_at = now + timedelta(minutes=minutes)
        period = Period(id=f"period-{secrets.token_hex(8)}", autonomy=autonomy, started_at=now, ends_at=ends_at)
        self._database.set_fact("period", period.model_dump_json())
        self.count({"periods": 1})
        return period

    def begin_if_due(self, settings: OutwardSettings, now: datetime) -> None:
        last = self.latest()
        has_rested = last is None or (
            not last.is_open(now) and abs(now - last.ends_at) >= timedelta(hours=settings.rest_hours)
        )
        if settings.scheduled and has_rested:
            self.begin(settings.minutes, settings.autonomy, now)

    def close(self, period_id: str, now: datetime) -> None:
        period = self.current(now)
        if period and period.id == period_id:
            self._database.set_fact(
                "period", period.model_copy(update={"closed": True, "ends_at": now}).model_dump_json()
            )

    def count(self, amounts: Mapping[str, int]) -> None:
        """For the lifetime totals, and for the summary of the latest period."""
        period = self.latest()
        self._database.count(amounts, run=period.id if period else "")

    @property
    def paused(self) -> str | None:
        """Why all outward action is paused, if it is."""
        return self._database.fact("paused") or None

    def pause(self, why: str) -> None:
        self._database.set_fact("paused", why)
        self.count({"pauses": 1})

    def resume(self) -> None:
        self._database.set_fact("paused", "")
