"""`/mcp`. The tools are another service's, so whoever starts the server hands them in."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from stillhouse_api.failures import Refusal

AT_ONCE = 8  # Each tool holds a thread while it calls a route, which needs another.


@dataclass(eq=False)
class McpRoute:
    load: Callable[[], ASGIApp]
    """Called at the first request, since the SDK takes a second to import."""
    _app: ASGIApp | None = None
    _free: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(AT_ONCE))

    async def __call__(self, connection: Scope, receive: Receive, send: Send) -> None:
        try:
            app = self._app = self._app or await run_in_threadpool(self.load)
        except ModuleNotFoundError:
            app = Refusal(501, "not_installed", "The MCP server is an extra. Install stillhouse[mcp], and restart.")
        async with self._free:
            await app(connection, receive, send)
