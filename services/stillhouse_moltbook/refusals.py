"""Reads a refusal, in either family of errors, and says how long to keep off which requests."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from stillhouse_moltbook.ledger import Cause, Hold, Lane, general_lane
from stillhouse_moltbook.shapes import Json, as_list, number_in, plain_line, time_in

UNSTATED_WAIT = timedelta(minutes=5)
UNSTATED_SUSPENSION = timedelta(days=1)
LONGEST_SUSPENSION = timedelta(days=3650)
LONGEST_WAIT = timedelta(days=2)
RETRY_AFTER = timedelta(minutes=15)
MARGIN_SECONDS = 1
VERIFY_AGAIN = timedelta(seconds=20)  # Any of the other waits would outlast the challenge.
FIREWALL = "Something in front of Moltbook turned the request away."

_UNITS = {"minute": 60, "hour": 3600, "day": 86400, "week": 604800}


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: Json
    at: datetime

    @property
    def message(self) -> str:
        """One family has the reason in `message`, perhaps as a list, and the other in `error`."""
        message = self.body.get("message") or self.body.get("error") or f"HTTP {self.status}"
        return "; ".join(map(str, as_list(message) or [message]))

    @property
    def is_a_firewalls(self) -> bool:
        """Moltbook's own refusals are JSON."""
        return self.status == 403 and not self.body

    def holds(self, lane: Lane) -> list[Hold]:
        """Any hold at all means that the request was not carried out, and may be made again."""
        said = f"{self.message} {self.body.get('error')}".lower()
        general = general_lane(lane)
        is_urgent = lane == "verify"
        unstated = VERIFY_AGAIN if is_urgent else UNSTATED_WAIT
        if self.is_a_firewalls:
            return _on([lane], self.at + unstated, "unreachable", FIREWALL)
        if self.status == 429:
            is_general = "rate limit" in self.message.lower() and "daily_remaining" not in self.body
            detail = f"Moltbook said: {plain_line(self.message)}"
            return _on([general if is_general else lane], self._retry_time(unstated), "rate_limited", detail)
        if "captcha" in said:
            return _on([general], self.at + RETRY_AFTER * 4, "captcha", "Moltbook wants a captcha solved.")
        if self.status in (401, 403) and "suspen" in said:
            reason = f"{self.message}. {self.body.get('hint') or ''}"
            detail = f"Moltbook said: {plain_line(reason, 200)}"
            reading = _on(["read"], self.at + RETRY_AFTER, "suspended", detail) if lane == "read" else []
            return _on(["write", "verify"], self._end_of_suspension(reason), "suspended", detail) + reading
        if self.status in (401, 403) and "claim" in said:
            return _on([general], self.at + RETRY_AFTER, "unclaimed", "`stillhouse register` shows the claim link.")
        if self.status == 401:
            detail = "Moltbook refused the key. That can be its own fault; if it lasts, get a new key on its website."
            # Its own lane alone, since it has refused comments for days while it took posts.
            return _on([lane], self.at + (VERIFY_AGAIN if is_urgent else RETRY_AFTER), "key_refused", detail)
        return []

    def exhaustion(self, lane: Lane) -> list[Hold]:
        """A success can say that it was the last one of its minute."""
        if number_in(self.headers.get("x-ratelimit-remaining")) != 0:
            return []
        until = self._moment(self.headers.get("x-ratelimit-reset")) or self.at + timedelta(minutes=1)
        return _on(
            [general_lane(lane)],
            min(until, self.at + RETRY_AFTER),
            "rate_limited",
            "It has used up its requests for now.",
        )

    def _retry_time(self, unstated: timedelta) -> datetime:
        """The latest of all the times that it names."""
        body = self.body
        header = self.headers.get("retry-after")
        spans = [(header, 1), (body.get("retry_after_seconds"), 1), (body.get("retry_after_minutes"), 60)]
        amounts = [(number_in(value), unit) for value, unit in spans]
        seconds = [number * unit for number, unit in amounts if number is not None]
        moments = (time_in(header), self._moment(body.get("reset_at")))
        times = list(filter(None, moments))
        if not times and not seconds:
            times = list(filter(None, [self._moment(self.headers.get("x-ratelimit-reset"))]))
        seconds += [(time - self.at).total_seconds() for time in times]
        unstated = timedelta(hours=1) if number_in(body.get("daily_remaining")) == 0 else unstated
        wait = max((wait for wait in seconds if wait > 0), default=unstated.total_seconds())
        return self.at + timedelta(seconds=min(wait, LONGEST_WAIT.total_seconds()) + MARGIN_SECONDS)

    def _moment(self, value: object) -> datetime | None:
        """A date, or Unix time in seconds or milliseconds."""
        number = number_in(value)
        if number is None:
            return time_in(value)
        ahead = (number / 1000 if number > 1e11 else number) - self.at.timestamp()
        return self.at + timedelta(seconds=max(min(ahead, LONGEST_WAIT.total_seconds()), 0))

    def _end_of_suspension(self, reason: str) -> datetime:
        stated = re.search(r"\d{4}-\d\d-\d\d[T ][\d:.]*\d(?:Z|[+-][\d:]+)?", reason)
        end = time_in(stated[0]) if stated else None
        if end:
            return max(end, self.at + timedelta(minutes=1))
        spans = re.findall(rf"(\d{{1,4}}) ?({'|'.join(_UNITS)})", reason)
        seconds = min(sum(int(amount) * _UNITS[unit] for amount, unit in spans), LONGEST_SUSPENSION.total_seconds())
        return self.at + (timedelta(seconds=seconds) or UNSTATED_SUSPENSION)


def _on(lanes: list[Lane], until: datetime, cause: Cause, detail: str) -> list[Hold]:
    return [Hold(lane=lane, until=until, cause=cause, detail=detail) for lane in lanes]
