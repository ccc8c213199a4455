"""What waits in the owner's inbox besides proposals and drafts: the agent's requests, and notices."""

from datetime import datetime
from typing import Literal

from stillhouse.errors import NotFound
from stillhouse.heartbeat.effects import Effect
from stillhouse.store.database import Database
from stillhouse.store.lineage import link
from stillhouse.store.records import make_id
from stillhouse.store.shelf import Shelf, Shelved

MOST_OPEN = 5
GAP = "gap"
"""What a request is about if it asks for what the owner's notes lack."""

_GAP = "You have asked this more than once, and no note answers it. Your answer becomes a note. "


class Request(Shelved):
    at: datetime
    kind: Literal["question", "permission", "setting", "notice"]
    about: str
    """The key of the matter. It is not offered again while this is open."""

    text: str
    goal: str | None = None
    effects: tuple[Effect, ...] = ()
    """What a permission would let it do."""

    setting: str = ""
    """Such as `heartbeat.steps=12`."""

    outside: bool = False
    """Whether outsiders' words were in the prompt that wrote it."""

    status: Literal["open", "answered", "approved", "declined", "failed"] = "open"
    answer: str = ""
    note: str = ""
    answered_at: datetime | None = None

    @classmethod
    def for_a_gap(cls, name: str, question: str, now: datetime) -> "Request":
        return cls(id=name, at=now, kind="question", about=GAP, text=_GAP + question)

    @property
    def question(self) -> str:
        """The owner's own, for a gap."""
        return self.text.removeprefix(_GAP) if self.about == GAP else ""

    @property
    def needs_approval(self) -> bool:
        return self.kind in ("permission", "setting")


# Apart, so that no number of notices or answers can crowd an open request out.
OPEN = Shelf("open_requests", Request, MOST_OPEN * 4)
NOTICES = Shelf("notices", Request, 20)
CLOSED = Shelf("closed_requests", Request, 100)


def submit(database: Database, request: Request) -> None:
    (NOTICES if request.kind == "notice" else OPEN).put(database, request)
    link(database, request.id, filter(None, [request.goal]))
    database.count({f"requests.{request.kind}": 1})


def notice(database: Database, about: str, text: str, now: datetime, goal: str | None = None) -> bool:
    """Tell the owner, unless they have yet to read of the same matter. Return whether it was news."""
    if any(other.about == about for other in NOTICES.latest(database)):
        return False
    submit(database, Request(id=make_id("req", about, now), at=now, kind="notice", about=about, text=text, goal=goal))
    return True


def waiting_requests(database: Database) -> list[Request]:
    """Oldest first, with the notices last."""
    return [*OPEN.latest(database)[::-1], *NOTICES.latest(database)[::-1]]


def find_request(database: Database, request_id: str) -> Request:
    for shelf in (OPEN, NOTICES, CLOSED):
        request = shelf.get(database, request_id)
        if request:
            return request
    raise NotFound(f"There is no request {request_id}. `stillhouse requests` lists them.")


def close(database: Database, request: Request) -> None:
    for shelf in (OPEN, NOTICES):
        shelf.remove(database, request.id)
    if request.kind != "notice" or request.answer:  # Or dismissed notices would crowd an unread answer out.
        CLOSED.put(database, request)
    database.count({f"requests.{request.status}": 1})
