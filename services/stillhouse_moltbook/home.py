"""The adapter's routes on the Stillhouse API. They are all that it knows of a home."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Literal, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from stillhouse_moltbook.errors import HomeError

QUICK_SECONDS = 60.0

Kind = Literal["comment", "reply", "post", "upvote", "follow"]
Solver = Literal["parser", "model", "guess"]
Reply = TypeVar("Reply", bound=BaseModel)


class Item(BaseModel):
    id: str
    author: str
    title: str
    text: str
    community: str
    flag: Literal["spam", "closed", "own"] | None


class Target(BaseModel):
    item: str
    root: str
    author: str
    community: str


class Parcel(BaseModel):
    id: str
    kind: Kind
    target: Target
    title: str
    text: str
    sent_at: datetime
    remote_id: str | None


class Period(BaseModel):
    id: str
    ends_at: datetime


class Orders(BaseModel):
    period: Period | None
    paused: bool
    communities: list[str]
    released: list[Kind]
    unsettled: list[Parcel]
    watched: list[Parcel]


class Delivery(BaseModel):
    id: str
    outcome: Literal["published", "not_sent", "failed", "unknown"]
    remote_id: str | None = None
    detail: str = ""
    pause: str = ""
    solver: Solver | None = None


class Tally(BaseModel):
    id: str
    score: int | None
    replies: int = 0
    repliers: list[str] = []


class _Wanted(BaseModel):
    wanted: list[str]


class _Response(BaseModel):
    outcome: str


class _Claimed(BaseModel):
    parcel: Parcel | None


class _Solved(BaseModel):
    answer: float


class _Nothing(BaseModel):
    pass


class Home:
    def __init__(self, url: str, token: Callable[[], str], say: Callable[[str], None]) -> None:
        self.name: str | None = None
        """Without one, it reports its state and takes no place."""
        self._token = token
        self._say = say
        self._http = httpx.Client(base_url=f"{url}/api/v1", trust_env=False, verify=url.startswith("https"))

    def close(self) -> None:
        self._http.close()

    def report(self, state: str, detail: str, *, leaving: bool = False) -> None:
        self._send(_Nothing, "adapter", {"state": state, "detail": detail[:300], "leaving": leaving}, method="PUT")

    def orders(self) -> Orders:
        return self._send(Orders, "adapter/orders")

    def read(self, items: Sequence[Item], unreadable: int) -> list[str]:
        return self._send(_Wanted, "adapter/items", {"items": items, "unreadable": unreadable}, seconds=None).wanted

    def offer(self, item: Item, thread: Sequence[Item] = (), *, addressed: bool = False) -> str:
        body = {"item": item, "thread": thread, "addressed": addressed}
        return self._send(_Response, "adapter/responses", body, seconds=None).outcome

    def invite_post(self) -> None:
        self._send(_Response, "adapter/posts", seconds=None)

    def claim(self, kinds: Sequence[Kind]) -> Parcel | None:
        return self._send(_Claimed, "adapter/claims", {"kinds": kinds}).parcel

    def deliver(self, delivery: Delivery) -> None:
        self._send(_Nothing, "adapter/deliveries", delivery)

    def note_reception(self, tallies: Sequence[Tally]) -> None:
        self._send(_Nothing, "adapter/reception", {"tallies": tallies})

    def solve(self, text: str, seconds: float | None = None) -> float:
        return self._send(_Solved, "adapter/puzzles", {"text": text}, seconds=seconds).answer

    def end(self, period: Period) -> None:
        self._send(_Nothing, f"adapter/periods/{period.id}/end")

    def _send(
        self,
        reply: type[Reply],
        route: str,
        body: object = None,
        seconds: float | None = QUICK_SECONDS,
        method: str = "POST",
    ) -> Reply:
        """With no `seconds`, it is the server that limits the wait for the model."""
        headers = {"Authorization": f"Bearer {self._token()}"} | (
            {"Stillhouse-Adapter": self.name} if self.name else {}
        )
        timeout = httpx.Timeout(seconds, connect=5)
        try:
            response = self._http.request(
                method, route, json=to_jsonable_python(body), headers=headers, timeout=timeout
            )
            for notice in response.headers.get_list("Stillhouse-Notice"):
                self._say(json.loads(notice))
            if response.is_success:
                return reply.model_validate_json(response.content or "{}")
            raise HomeError(str(response.json()["error"]["message"]), response.status_code)
        except httpx.RequestError as error:
            raise HomeError(
                f"The Stillhouse API does not answer ({type(error).__name__}). Check that it runs."
            ) from None
        except (ValidationError, ValueError, KeyError):
            raise HomeError("The API's reply cannot be read. Give the adapter and the API the same release.") from None
