"""The one way in to a page: it checks the session and the form's key, and turns a failure into a message."""

import logging
import secrets
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import parse_qsl, urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from stillhouse.errors import FAULT, BadInput, StillhouseError
from stillhouse.store import digest
from stillhouse_api.console.rendering import url
from stillhouse_api.console.sessions import form_key
from stillhouse_api.console.visits import Notice, Visit
from stillhouse_api.failures import UNHEALTHY

MOST_FIELDS = 200
MOST_FILES = 20_000
MAX_UPLOAD_BYTES = 1_000_000_000
SIGN_IN = "/sign-in"

Handler = Callable[..., Response]
"""It takes the visit, and the parts of the path by name."""

_log = logging.getLogger("stillhouse")


@dataclass(frozen=True)
class Route:
    method: Literal["GET", "POST"]
    path: str
    handler: Handler
    section: str
    is_public: bool = False
    shown_again: Handler | None = None
    """The page that a refused form is shown on again, with what was typed."""
    takes_files: bool = False

    async def respond(self, request: Request) -> Response:
        if self.takes_files:
            return await self._respond_to_files(request)
        sent = await request.body() if self.method == "POST" else request.scope["query_string"]
        return await run_in_threadpool(self._respond, request, sent)

    async def _respond_to_files(self, request: Request) -> Response:
        """Nothing is read from a stranger. The handler finds the files in the request's state."""
        request.state.files = []
        size = request.headers.get("content-length", "")
        console = request.app.state.console
        if not await run_in_threadpool(console.sessions.is_open, request):
            return await run_in_threadpool(self._respond, request, b"")
        if not (size.isdigit() and int(size) <= MAX_UPLOAD_BYTES):
            return await run_in_threadpool(self._refuse, request, f"It may have {MAX_UPLOAD_BYTES:,} bytes")
        try:
            async with request.form(max_files=MOST_FILES, max_fields=MOST_FIELDS) as form:
                sent = form.multi_items()
                request.state.files = [value for _, value in sent if not isinstance(value, str) and value.filename]
                fields = urlencode([(name, value) for name, value in sent if isinstance(value, str)])
                return await run_in_threadpool(self._respond, request, fields.encode())
        except (HTTPException, ValueError):
            return await run_in_threadpool(self._refuse, request, f"It may have {MOST_FILES:,} files")

    def _refuse(self, request: Request, limit: str) -> Response:
        with ExitStack() as resources:
            visit = Visit(request.app.state.console, request, QueryParams(), resources, self.section)
            visit.refuse(BadInput(f"The upload was not taken. {limit}. Zip it, or use `stillhouse import`."))
            return visit.page("failure")

    def _respond(self, request: Request, sent: bytes) -> Response:
        with request.app.state.host.until_stopped(), ExitStack() as resources:
            visit = Visit(request.app.state.console, request, QueryParams(), resources, self.section)
            is_signed_in = False
            try:
                is_signed_in = visit.console.sessions.is_open(request)
                if sent.count(b"&") >= MOST_FIELDS:
                    raise BadInput(f"A form may have {MOST_FIELDS} fields. Choose fewer at a time.")
                visit.fields = QueryParams(parse_qsl(sent.decode(errors="replace"), keep_blank_values=True))
                if self.is_public:
                    return self.handler(visit)
                return self._turn_away(visit, is_signed_in) or self._handle(visit)
            except (StillhouseError, OSError) as error:
                visit.refuse(error if is_signed_in or isinstance(error, BadInput) else StillhouseError(UNHEALTHY))
            except Exception:
                _log.exception("%s failed", self.handler.__name__)
                visit.refuse(StillhouseError(FAULT))
            with suppress(StillhouseError, OSError):
                if is_signed_in:
                    return visit.page("failure")
            return visit.bare_page("failure")

    def _turn_away(self, visit: Visit, is_signed_in: bool) -> Response | None:
        if self.method == "GET":
            return None if is_signed_in else visit.redirect(url(SIGN_IN, next=visit.here.removeprefix("/")))
        if is_signed_in and secrets.compare_digest(digest(visit.fields.get("key")), digest(form_key(visit.session))):
            return None
        visit.status = 403
        visit.notices.append(Notice("That form is not from this sign-in, so nothing was done. Open it again.", "error"))
        return visit.bare_page("failure")

    def _handle(self, visit: Visit) -> Response:
        if self.method == "GET":
            return self.handler(visit, **visit.request.path_params)
        try:
            with visit.changing():
                return self.handler(visit, **visit.request.path_params)
        except (StillhouseError, OSError) as error:
            visit.refuse(error)
        return self.shown_again(visit, **visit.request.path_params) if self.shown_again else visit.go(visit.here)


@dataclass
class Pages:
    section: str
    routes: list[Route] = field(default_factory=list)

    def get(self, path: str, *, is_public: bool = False) -> Callable[[Handler], Handler]:
        return self._adding(lambda handler: Route("GET", path, handler, self.section, is_public))

    def post(
        self, path: str, shown_again: Handler | None = None, *, is_public: bool = False, takes_files: bool = False
    ) -> Callable[[Handler], Handler]:
        return self._adding(
            lambda handler: Route("POST", path, handler, self.section, is_public, shown_again, takes_files)
        )

    def _adding(self, route: Callable[[Handler], Route]) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            self.routes.append(route(handler))
            return handler

        return add
