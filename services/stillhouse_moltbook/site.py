"""Moltbook as one account sees it. Every request keeps to the ledger's holds, and adds to them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from stillhouse_moltbook.client import Client
from stillhouse_moltbook.errors import Held, Refused, Uncertain
from stillhouse_moltbook.ledger import Hold, Lane, Ledger, general_lane
from stillhouse_moltbook.refusals import FIREWALL
from stillhouse_moltbook.shapes import Entry, Json, flattened, one, plain_line

PAGE = 50
MOST_PAGES = 5
READ_SECONDS = 1.1
WRITE_SECONDS = 2.1  # It allows 60 reads and 30 writes a minute.
BACK_OFF = timedelta(seconds=20)
MOST_DOUBLINGS = 5


@dataclass
class Site:
    client: Client
    ledger: Ledger
    sleep: Callable[[float], None]
    _failures: int = field(default=0, init=False)
    _failing: set[tuple[str, ...]] = field(default_factory=set, init=False)
    _last_request: dict[bool, float] = field(default_factory=dict, init=False)

    def get(self, *path: str, **query: str | int) -> Json:
        return self._request("read", path, query, None)

    def post(self, lane: Lane, *path: str, body: Json | None = None) -> Json:
        """Its caller has checked the lane, since a write's own cooldown begins before it is sent."""
        return self._request(lane, path, {}, body)

    def pages(self, field_name: str, *path: str, **query: str | int) -> Iterator[Entry]:
        cursor: dict[str, str] = {}
        for _ in range(MOST_PAGES):
            page = self.get(*path, **query, **cursor)
            yield from flattened(page.get(field_name))
            following = page.get("next_cursor")
            if not (page.get("has_more") and isinstance(following, str)):
                return
            cursor = {"cursor": following[:2000]}

    def whole_post(self, post_id: str) -> Entry:
        post = one(Entry, self.get("posts", post_id).get("post"))
        if post is None:
            raise Refused("Moltbook sent no post.")
        return post

    def comments(self, post_id: str) -> Iterator[Entry]:
        return self.pages("comments", "posts", post_id, "comments", sort="new", limit=PAGE * 2)

    def _request(self, lane: Lane, path: tuple[str, ...], query: dict[str, str | int], body: Json | None) -> Json:
        general = general_lane(lane)
        holds = self.ledger.holds(general)
        if holds:
            raise Held(holds[0].detail)
        self._pace(is_read=lane == "read")
        try:
            answer = self.client.send("GET" if lane == "read" else "POST", path, query, body, self.ledger.clock())
        except (Held, Uncertain) as error:
            # One read that fails says little about the next, and one that is known to fail must not end every round.
            if lane == "read" and isinstance(error, Uncertain) and path in self._failing:
                raise
            if lane != "read" or isinstance(error, Held) or self._failures:
                until = self.ledger.clock() + BACK_OFF * 2 ** min(self._failures, MOST_DOUBLINGS)
                self.ledger.hold(Hold(lane=general, until=until, cause="unreachable", detail=str(error)))
            self._failures += 1
            self._failing.add(path)
            raise
        self._failures = 0
        self._failing.discard(path)
        if lane == "read" and answer.is_a_firewalls:
            raise Uncertain(FIREWALL)
        if answer.status < 300 and answer.body.get("success") is not False:
            self.ledger.hold(*answer.exhaustion(lane))
            return answer.body
        holds = answer.holds(lane)
        if holds:
            self.ledger.hold(*holds)
            raise Held(holds[0].detail)
        raise Refused(f"Moltbook refused it: {plain_line(answer.message)}", answer.status)

    def _pace(self, *, is_read: bool) -> None:
        gap = READ_SECONDS if is_read else WRITE_SECONDS
        wait = self._last_request.get(is_read, 0) + gap - self.ledger.clock().timestamp()
        if 0 < wait <= gap:
            self.sleep(wait)
        self._last_request[is_read] = self.ledger.clock().timestamp()
