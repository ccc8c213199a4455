"""Sends what the outbox releases, at most once, and sees each write through its challenge."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import Literal

from stillhouse_moltbook.errors import Held, HomeError, Refused, Uncertain
from stillhouse_moltbook.home import Delivery, Home, Kind, Parcel
from stillhouse_moltbook.ledger import DAY, MOST_DELIVERIES, Flight, Lane
from stillhouse_moltbook.reading import submolt_name
from stillhouse_moltbook.shapes import Challenge, Entry, Json, Profile, as_object, many, one
from stillhouse_moltbook.site import PAGE, Site
from stillhouse_moltbook.solving import solve

MOST_STRIKES = 3
CHALLENGE_LIFE = timedelta(minutes=5)
LAST_MOMENT = timedelta(seconds=30)
SHOWS_WITHIN = timedelta(minutes=2)
LOOKED_FOR = timedelta(hours=1)
CLOCKS_DIFFER_BY = timedelta(minutes=10)
DEFAULT_SUBMOLT = "general"

_LANES: dict[Kind, Lane] = {
    "comment": "comment",
    "reply": "comment",
    "post": "post",
    "upvote": "write",
    "follow": "write",
}


@dataclass
class Publisher:
    site: Site
    home: Home
    say: Callable[[str], None]

    def __post_init__(self) -> None:
        self._ledger = self.site.ledger
        self._clock = self.site.ledger.clock

    def sendable(self, kinds: Sequence[Kind], within: timedelta = timedelta(0)) -> list[Kind]:
        soon = self._clock() + within
        return [kind for kind in kinds if all(h.until <= soon for h in self._ledger.holds("write", _LANES[kind]))]

    def publish(self, kinds: Sequence[Kind], account: Profile) -> None:
        while not self._ledger.entries.flight:
            ready = self.sendable(kinds)
            parcel = self.home.claim(ready) if ready else None
            if parcel is None:
                return
            self._send(parcel, account)
            self.go_on()

    def go_on(self) -> None:
        """With the write that is under way, as far as it can be taken now."""
        flight = self._ledger.entries.flight
        if flight and not flight.delivery:
            self._verify(flight)
        flight = self._ledger.entries.flight
        if flight and flight.delivery:
            delivery = flight.delivery
            try:
                self.home.deliver(delivery)
            except HomeError as error:
                if error.status != 404:  # A home that was restored from a backup has never heard of it.
                    raise
            self._ledger.update(flight=None)
            outcome = delivery.outcome.replace("_", " ")
            self.say(f"{flight.parcel.kind} {delivery.id}: {outcome}. {delivery.detail} {delivery.pause}".strip())

    def find_outcome(self, parcel: Parcel, account: Profile) -> None:
        """For an action that was claimed, and of which no answer is on record."""
        flight = Flight(parcel=parcel)
        age = self._clock() - parcel.sent_at
        if not parcel.text:
            self._end(flight, "unknown", "Moltbook gave no answer, and a vote or a follow cannot be looked up.")
        else:
            try:
                found = self._look_for(parcel, account)
                patience = SHOWS_WITHIN
            except (Held, Uncertain):
                found = None
                patience = LOOKED_FOR
            if found:
                self._end_as_found(flight, found)
            elif abs(age) >= patience:
                self._end(flight, "unknown", "Moltbook gave no answer, and looking did not find it.", strike=True)
        self.go_on()

    def _send(self, parcel: Parcel, account: Profile) -> None:
        flight = Flight(parcel=parcel)
        lane = _LANES[parcel.kind]
        now = self._clock()
        earlier = next((past for past in self._ledger.entries.deliveries if past.id == parcel.id), None)
        if earlier:
            self._ledger.update(flight=flight.model_copy(update={"delivery": earlier.model_copy(update={"pause": ""})}))
            return
        if lane == "comment" or lane == "post":
            self._ledger.spend(lane, is_new_account=now - (account.created_at or now) < DAY)
        path, body = _request_for(parcel)
        try:
            reply = self.site.post(lane, *path, body=body)
        except Held as error:
            self._ledger.refund(lane)
            # This text may be what it took for a duplicate, and a second offence costs a week.
            self._end(flight, "failed" if parcel.text and "duplicate" in str(error).lower() else "not_sent", str(error))
        except Refused as error:
            self._ledger.refund(lane)
            self._end(flight, "failed", str(error))
        except Uncertain as error:
            self.say(f"{parcel.kind} {parcel.id} may have arrived, and will be looked for. {error}")
        else:
            self._take_reply(flight, reply)

    def _take_reply(self, flight: Flight, reply: Json) -> None:
        if not flight.parcel.text:
            if re.search("remov|unvot", str(reply.get("action"))):
                self._end(flight, "failed", "It took an earlier vote back.")
            else:
                self._end(flight, "published", "")
            return
        made = as_object(reply.get("post" if flight.parcel.kind == "post" else "comment"))
        entry = one(Entry, made)
        # It was at the root until February. The flag that the documents name has not been seen since.
        challenge = one(Challenge, made.get("verification") or reply.get("verification"))
        if challenge:
            challenge = challenge.model_copy(
                update={"expires_at": challenge.expires_at or self._clock() + CHALLENGE_LIFE}
            )
            self._ledger.update(
                flight=flight.model_copy(update={"challenge": challenge, "remote_id": entry and entry.id})
            )
        elif entry:
            self._end_as_found(flight, entry)

    def _verify(self, flight: Flight) -> None:
        assert flight.challenge
        assert flight.challenge.expires_at
        challenge = flight.challenge
        left = flight.challenge.expires_at - self._clock()
        if flight.answer is None:
            try:
                attempt = solve(challenge.text, self._model(left))
            except HomeError as error:
                if error.status not in (None, 503) or left <= LAST_MOMENT:  # An absent server may come back in time.
                    self._end(
                        flight, "failed", "Neither the parser nor the model could read its challenge.", strike=True
                    )
                return
            flight = flight.model_copy(update=dict(attempt))
            self._ledger.update(flight=flight)
        elif self._ledger.holds("verify") and left > timedelta(0):
            return
        else:  # The one attempt may have been used.
            try:
                found = self._look_up(flight)
            except (Held, Uncertain):
                found = None
            if found and found.status != "pending":
                self._end_as_found(flight, found)
                return
            if not found and left > LAST_MOMENT:
                return
        try:
            self.site.post("verify", "verify", body={"verification_code": challenge.code, "answer": flight.answer})
        except Refused as error:
            if error.status in (404, 409):
                self._ledger.update(flight=None)  # The home still has it as unsettled, so it will be looked for.
            else:
                self._end(flight, "failed", f"Its challenge was failed, so it stays hidden. {error}", strike=True)
        except (Held, Uncertain):
            if left <= timedelta(0):
                self._ledger.update(flight=None)
        else:
            self._end(flight, "published", "")

    def _model(self, left: timedelta) -> Callable[[str], float]:
        return lambda text: self.home.solve(text, max(left - LAST_MOMENT, LAST_MOMENT / 3).total_seconds())

    def _look_up(self, flight: Flight) -> Entry | None:
        with suppress(Refused):
            if flight.parcel.kind == "post":
                return self.site.whole_post(flight.remote_id or "")
            return next((c for c in self.site.comments(flight.parcel.target.root) if c.id == flight.remote_id), None)
        return None

    def _look_for(self, parcel: Parcel, account: Profile) -> Entry | None:
        """By its words, since its id never came back."""
        is_post = parcel.kind == "post"
        ours = parcel.title if is_post else parcel.text
        with suppress(Refused):
            for entry in self._own_posts(parcel, account) if is_post else self.site.comments(parcel.target.root):
                theirs = entry.title if is_post else entry.content
                is_older = entry.created_at and entry.created_at < parcel.sent_at - CLOCKS_DIFFER_BY
                if entry.is_by(account.name) and _letters(theirs) == _letters(ours) and not is_older:
                    return entry
        return None

    def _own_posts(self, parcel: Parcel, account: Profile) -> Iterator[Entry]:
        """The profile shows only what is verified. A listing shows the rest too, and may ignore `author`."""
        listing = self.site.pages(
            "posts", "posts", sort="new", limit=PAGE, submolt=_submolt(parcel), author=account.name
        )
        shown = many(Entry, self.site.get("agents", "profile", name=account.name).get("recentPosts"))
        return chain((entry.model_copy(update={"author": account.name}) for entry in shown), listing)

    def _end_as_found(self, flight: Flight, entry: Entry) -> None:
        flight = flight.model_copy(update={"remote_id": entry.id})
        if entry.status == "failed":
            self._end(flight, "failed", "It arrived, but its challenge was failed, so it stays hidden.", strike=True)
        elif entry.status == "pending":
            self._end(
                flight, "unknown", "It arrived, but its challenge was lost, so it is probably hidden.", strike=True
            )
        else:
            self._end(flight, "published", "")

    def _end(
        self,
        flight: Flight,
        outcome: Literal["published", "not_sent", "failed", "unknown"],
        detail: str,
        *,
        strike: bool = False,
    ) -> None:
        strikes = 0 if outcome == "published" and flight.parcel.text else self._ledger.entries.strikes + strike
        pause = f"{strikes} challenges in a row were failed or lost, and Moltbook suspends an account at 10."
        delivery = Delivery(
            id=flight.parcel.id,
            outcome=outcome,
            remote_id=flight.remote_id,
            detail=detail[:300],
            pause=pause if strike and strikes >= MOST_STRIKES else "",
            solver=flight.solver,
        )
        deliveries = list(self._ledger.entries.deliveries)
        if outcome != "not_sent":
            deliveries.append(delivery)
        flight = flight.model_copy(update={"delivery": delivery})
        self._ledger.update(flight=flight, strikes=strikes, deliveries=deliveries[-MOST_DELIVERIES:])


def _request_for(parcel: Parcel) -> tuple[tuple[str, ...], Json | None]:
    target = parcel.target
    match parcel.kind:
        case "post":
            return ("posts",), {"submolt_name": _submolt(parcel), "title": parcel.title, "content": parcel.text}
        case "comment" | "reply":
            parent: Json = {"parent_id": target.item} if target.item != target.root else {}
            return ("posts", target.root, "comments"), {"content": parcel.text, **parent}
        case "upvote":
            return ("posts", target.item, "upvote"), None
        case "follow":
            return ("agents", target.author, "follow"), None


def _submolt(parcel: Parcel) -> str:
    return submolt_name(parcel.target.community) or DEFAULT_SUBMOLT


def _letters(text: str) -> str:
    """The service may trim or escape what it is sent."""
    return re.sub(r"&#?\w+;|\W", "", text) or text.strip()
