"""What every route shares: who may call it, how it reaches the home, and paging."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import Depends, HTTPException, Query, Request, Response, Security
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from stillhouse import Agent
from stillhouse.agent import MAX_OFFSET
from stillhouse.hosting import Host
from stillhouse.memory import Reader
from stillhouse.store import Scope, tokens
from stillhouse.workspace import Workspace
from stillhouse_api.binding import MAX_PAGE, OWNER, READERS, Lane

NOTICE_HEADER = "Stillhouse-Notice"
NOTICE_CHARACTERS = 600
MOST_NOTICES = 8

Item = TypeVar("Item")

_bearer = HTTPBearer(auto_error=False)  # It only describes the scheme. The guard has checked the token.


@dataclass
class Call:
    host: Host
    scope: Scope
    response: Response
    token: str

    @property
    def reader(self) -> Reader:
        if self.scope != "assistant":
            return Reader.OWNER if self.scope == "owner" else Reader.PUBLIC
        is_trusted = self.token == tokens(self.host.home, self.host.environment).get("assistant_with_private")
        return Reader.OWNER if is_trusted else Reader.ASSISTANT

    @contextmanager
    def workspace(self) -> Iterator[Workspace]:
        with self.host.until_stopped(), self.host.workspace(self._notify) as workspace:
            yield workspace

    @contextmanager
    def agent(self) -> Iterator[Agent]:
        with self.workspace() as workspace:
            yield Agent(workspace, self.reader)

    def require(self, *scopes: Scope) -> None:
        if self.scope not in scopes:
            raise HTTPException(403, f"The {self.scope}'s token may not do this. Use the {scopes[0]}'s.")

    def _notify(self, notice: str) -> None:
        if len(self.response.headers.getlist(NOTICE_HEADER)) < MOST_NOTICES:
            self.response.headers.append(NOTICE_HEADER, json.dumps(notice[:NOTICE_CHARACTERS]))


def open_to(*scopes: Scope, lane: Lane | None = None) -> Callable[..., AsyncIterator[Call]]:
    async def call(
        request: Request,
        response: Response,
        bearer: Annotated[HTTPAuthorizationCredentials, Security(_bearer, scopes=scopes)],
    ) -> AsyncIterator[Call]:
        made = Call(request.app.state.host, request.state.token_scope, response, bearer.credentials.strip())
        made.require(*scopes)
        async with request.app.state.lanes.place(lane, request) if lane else nullcontext():
            yield made

    return call


Owner = Annotated[Call, Depends(open_to(*OWNER))]
Reading = Annotated[Call, Depends(open_to(*READERS))]
Adapter = Annotated[Call, Depends(open_to("owner", "adapter"))]
Checker = Annotated[Call, Depends(open_to(*OWNER, lane="checks"))]
Drafter = Annotated[Call, Depends(open_to("owner", "adapter", lane="adapter"))]
Challenged = Annotated[Call, Depends(open_to("owner", "adapter", lane="challenge"))]
Anyone = Annotated[Call, Depends(open_to("owner", "assistant", "adapter"))]


@dataclass
class Paging:
    request: Request
    response: Response
    limit: int
    offset: int

    def of(self, found: Sequence[Item]) -> list[Item]:
        """`found` begins at the offset, and has one item beyond the limit if there is a next page."""
        if len(found) > self.limit:
            following = self.request.url.include_query_params(offset=self.offset + self.limit)
            self.response.headers["Link"] = f'<{following.path}?{following.query}>; rel="next"'
        return list(found[: self.limit])


async def _paging(
    request: Request,
    response: Response,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 100,
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
) -> Paging:
    return Paging(request, response, limit, offset)


Page = Annotated[Paging, Depends(_paging)]
