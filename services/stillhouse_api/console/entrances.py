"""Each sign-in has the console below an unguessable path of its own, its entrance.

A browser sends a cookie to every port of a host, but only for the cookie's path. So another server on this machine
is not sent the session. Routes and templates know nothing of this: the entrance is taken off each request here, and
put before each link and redirect of the reply.
"""

import re
from dataclasses import dataclass

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

_ENTRANCE = re.compile(r"/in/[0-9a-f]{32}(?=/)")
# Stored text cannot match, since its quotation marks are escaped.
_BEFORE_A_PATH = re.compile(r'( (?:href|action|formaction|data-here)=")(?=/(?!static/))')


@dataclass
class Entrances:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = _ENTRANCE.match(scope.get("raw_path", b"").decode("latin-1"))
        if found:
            scope["path"] = scope["path"][found.end() :]
            scope["raw_path"] = scope["raw_path"][found.end() :]
            scope["entrance"] = found[0]
        await self.app(scope, receive, send)


def entrance_named(secret: str) -> str:
    return f"/in/{secret[:32]}"


def entrance_of(request: Request) -> str:
    return str(request.scope.get("entrance", ""))


def with_entrance(page: str, entrance: str) -> str:
    return _BEFORE_A_PATH.sub(rf"\g<1>{entrance}", page)
