"""All that an adapter's token opens, besides adding episodes. No reply holds memory or an unreleased text."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, Header
from pydantic import Field

from stillhouse import outbox
from stillhouse.outbox import (
    AdapterState,
    Delivery,
    Drafting,
    Item,
    Kind,
    Orders,
    Parcel,
    Response,
    Solved,
    Tally,
    attach,
    note_adapter,
)
from stillhouse.store import Record
from stillhouse.text import one_line
from stillhouse.workspace import Workspace
from stillhouse_api.binding import Body
from stillhouse_api.calls import Adapter, Call, Challenged, Drafter

router = APIRouter(prefix="/adapter", tags=["adapter"])

MOST_ITEMS = 500
MOST_IN_A_THREAD = 12
MAX_PUZZLE_CHARACTERS = 4000

_NAME = Header(
    alias="Stillhouse-Adapter",
    pattern=r"^[a-z0-9.-]{1,60}/[A-Za-z0-9_-]{1,60}$",
    description="The site's domain name, a slash, and a name that this adapter keeps across restarts.",
)
Name = Annotated[str, _NAME]


class AdapterReport(Body):
    state: str = Field(pattern="^[a-z_]{1,30}$")
    detail: str = Field("", max_length=300)
    leaving: bool = Field(False, description="It is stopping, and gives up its place.")


class NewItem(Item, Body):
    pass


class Listing(Body):
    items: list[NewItem] = Field(max_length=MOST_ITEMS)
    unreadable: int = Field(0, ge=0, le=10**6, description="How many more the adapter could not read.")


class Wanted(Record):
    wanted: list[str]
    """Fetch these whole, and offer each to `/adapter/responses`."""


class Offer(Body):
    item: NewItem
    thread: list[NewItem] = Field(
        [], max_length=MOST_IN_A_THREAD, description="From the post down to the item's parent."
    )
    addressed: bool = Field(False, description="It answers or mentions the agent, and so needs no score.")


class Claim(Body):
    kinds: list[Kind] = Field(max_length=10, description="Those that the adapter could send at once.")


class Claimed(Record):
    parcel: Parcel | None


class NewDelivery(Delivery, Body):
    pass


class NewTally(Tally, Body):
    pass


class Tallies(Body):
    tallies: list[NewTally] = Field(max_length=MOST_ITEMS)


class Puzzle(Body):
    text: str = Field(min_length=1, max_length=MAX_PUZZLE_CHARACTERS)


@contextmanager
def _attached(call: Call, name: str) -> Iterator[tuple[Workspace, str]]:
    with call.workspace() as workspace, workspace.writing("adapter"):
        attach(workspace, name)
        yield workspace, name.partition("/")[0]


@router.put("")
def report_adapter(call: Adapter, body: AdapterReport, name: Annotated[str | None, _NAME] = None) -> AdapterState:
    """The adapter says how it is, for `status` to show. Do so every minute, or its place is lost."""
    with call.workspace() as workspace:
        return note_adapter(workspace, body.state, one_line(body.detail), name, leaving=body.leaving)


@router.post("/orders")
def adapter_orders(call: Adapter, name: Name) -> Orders:
    """What there is to do. It also opens a scheduled period that is due."""
    with _attached(call, name) as (workspace, platform):
        return outbox.orders(workspace, platform)


@router.post("/items")
def read_items(call: Drafter, name: Name, body: Listing) -> Wanted:
    """Posts as a listing shows them. It waits for the model."""
    with _attached(call, name) as (workspace, platform):
        return Wanted(wanted=outbox.read_items(Drafting(workspace, platform), body.items, body.unreadable))


@router.post("/responses")
def respond(call: Drafter, name: Name, body: Offer) -> Response:
    """Drafts an answer to an item."""
    with _attached(call, name) as (workspace, platform):
        return outbox.respond(Drafting(workspace, platform), body.item, body.thread, addressed=body.addressed)


@router.post("/posts")
def draft_post(call: Drafter, name: Name) -> Response:
    """Drafts an original post, if one is due."""
    with _attached(call, name) as (workspace, platform):
        return outbox.draft_post(Drafting(workspace, platform))


@router.post("/claims")
def claim(call: Adapter, name: Name, body: Claim) -> Claimed:
    """Hands over one released action. It is never handed over again, unless its delivery says `not_sent`."""
    with _attached(call, name) as (workspace, platform):
        return Claimed(parcel=outbox.claim(workspace, platform, body.kinds))


@router.post("/deliveries", status_code=204)
def deliver(call: Adapter, name: Name, body: NewDelivery) -> None:
    """Says what became of a claimed action."""
    with _attached(call, name) as (workspace, platform):
        outbox.deliver(workspace, platform, body)


@router.post("/reception", status_code=204)
def note_reception(call: Adapter, name: Name, body: Tallies) -> None:
    """Gives the votes and replies of a published text."""
    with _attached(call, name) as (workspace, platform):
        outbox.note_reception(workspace, platform, body.tallies)


@router.post("/puzzles")
def solve(call: Challenged, body: Puzzle) -> Solved:
    """Has the model read an arithmetic story, ahead of all other work."""
    with call.workspace() as workspace:
        return outbox.solve(workspace, body.text)


@router.post("/periods/{id}/end", status_code=204)
def end_period(call: Adapter, id: str) -> None:
    """Closes a period whose time is up."""
    with call.workspace() as workspace:
        outbox.end_period(workspace, id)
