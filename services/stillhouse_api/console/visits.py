"""One request to the console: what it sent, its way into the home, and the pages and redirects that answer it."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeVar

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from stillhouse import Agent, review
from stillhouse.chat import Answer
from stillhouse.errors import BadInput
from stillhouse.health import Inbox, inbox_of, is_on_moltbook
from stillhouse.hosting import Host
from stillhouse.importing import ImportReport
from stillhouse.outbox import Periods
from stillhouse.review import Trial
from stillhouse.text import clean_input
from stillhouse.tracing import Replay
from stillhouse.workspace import Workspace
from stillhouse_api.console.background import ThreadedTasks
from stillhouse_api.console.entrances import entrance_of, with_entrance
from stillhouse_api.console.rendering import render, url
from stillhouse_api.console.sessions import COOKIE, Sessions, form_key
from stillhouse_api.console.uploads import Upload
from stillhouse_api.failures import status_of

PAGE_SIZE = 20
POLL_HEADER = "stillhouse-poll"

Choice = TypeVar("Choice", bound=str)

_LOCAL_ADDRESS = re.compile(r"/(?!/)[!-\[\]-~]{0,8000}")


@dataclass(frozen=True)
class Undo:
    action: str
    fields: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["done", "warning", "error"]
    undo: Undo | None = None


class Console:
    """What lasts from one request to the next."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.sessions = Sessions(host)
        self.notices: dict[str, list[Notice]] = {}
        """By session, for the page that follows a redirect."""
        self.answers = ThreadedTasks[Answer](host)
        self.trials = ThreadedTasks[Trial](host)
        self.replays = ThreadedTasks[Replay](host)
        self.imports = ThreadedTasks[ImportReport](host)
        self.upload: Upload | None = None
        """The one that waits for the owner's yes."""


@dataclass(frozen=True)
class Frame:
    """What every page has around it."""

    section: str
    waiting: int
    paused: str | None
    is_on_moltbook: bool


@dataclass
class Visit:
    console: Console
    request: Request
    fields: QueryParams
    """From the query, or from the form that was posted."""
    resources: ExitStack
    section: str
    notices: list[Notice] = field(default_factory=list)
    status: int = 200
    _were_pending: list[str] = field(default_factory=list)

    @property
    def session(self) -> str:
        return self.request.cookies.get(COOKIE, "")

    @property
    def entrance(self) -> str:
        return entrance_of(self.request)

    @cached_property
    def workspace(self) -> Workspace:
        opened = self.console.host.workspace(lambda text: self.notices.append(Notice(text, "warning")))
        return self.resources.enter_context(opened)

    @property
    def agent(self) -> Agent:
        return Agent(self.workspace)

    @cached_property
    def inbox(self) -> Inbox:
        return inbox_of(self.workspace)

    @property
    def is_poll(self) -> bool:
        """Whether the script asks, for a page's live part alone."""
        return POLL_HEADER in self.request.headers

    @property
    def here(self) -> str:
        """The page that the owner is on, even while a form from it is being answered."""
        if self.request.method == "POST":
            return local(self.fields.get("back", ""))
        query = self.request.scope["query_string"].decode("latin-1")
        return local(self.request.scope["raw_path"].decode("latin-1") + (query and f"?{query}"))

    @property
    def offset(self) -> int:
        page = self.fields.get("page", "")
        return max(int(page) - 1, 0) * PAGE_SIZE if re.fullmatch("[0-9]{1,7}", page) else 0

    def text(self, name: str) -> str:
        return clean_input(self.fields.get(name, ""), name)

    def choice(self, name: str, choices: Collection[Choice], default: Choice | None = None) -> Choice:
        given = self.fields.get(name) or default
        chosen = next((choice for choice in choices if choice == given), None)
        if chosen is None:
            raise BadInput(f"Choose the {name} from: {', '.join(choices)}.")
        return chosen

    def turned(self, pages: int) -> str:
        """This list, so many pages further on."""
        query: dict[str, object] = {**self.fields, "page": self.offset // PAGE_SIZE + 1 + pages}
        return url(local(self.request.scope["raw_path"].decode("latin-1")), **query)

    def refuse(self, error: Exception) -> None:
        self.status = status_of(error)
        self.notices.append(Notice(str(error), "error"))

    def page(self, template: str, **context: object) -> Response:
        workspace = self.workspace
        frame = Frame(self.section, len(self.inbox.ids), Periods(workspace.database).paused, is_on_moltbook(workspace))
        earlier = [] if self.is_poll else self.console.notices.pop(self.session, [])
        self.notices = [*earlier, *(notice for notice in self.notices if notice not in earlier)]
        return self.bare_page(template, frame, **context)

    def bare_page(self, template: str, frame: Frame | None = None, **context: object) -> Response:
        """For a part of a page, a visitor who is not signed in, or a home that does not open."""
        shared = {"visit": self, "frame": frame, "form_key": form_key(self.session), "page_size": PAGE_SIZE}
        return HTMLResponse(with_entrance(render(template, **shared, **context), self.entrance), self.status)

    def go(self, address: str, said: str = "", undo: Undo | None = None) -> Response:
        if undo:
            undo = Undo(undo.action, [*undo.fields, *(("revive", name) for name in self._made_stale())])
        notices = [Notice(said, "done", undo), *self.notices] if said else self.notices
        if notices:
            self.console.notices[self.session] = notices
        return self.redirect(address)

    def redirect(self, address: str) -> Response:
        return RedirectResponse(self.entrance + address, 303)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around a form's work, so that undoing it also brings back the proposals that it made stale."""
        self._were_pending = [stored.content.id for stored in self.workspace.gate.proposals.with_status("pending")]
        yield
        for name in self.fields.getlist("revive"):
            with suppress(BadInput):
                if self.agent.proposal(name).status == "stale":
                    review.reopen_proposal(self.workspace, name)

    def _made_stale(self) -> list[str]:
        return [name for name in self._were_pending if self.agent.proposal(name).status == "stale"]


def local(address: str) -> str:
    """So that no form or link can send the owner to another site."""
    return address if _LOCAL_ADDRESS.fullmatch(address) else "/"
