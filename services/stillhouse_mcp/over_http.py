"""The tools over streamable HTTP, inside another server, which has checked the host, the origin and the token."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from mcp.server import MCPServer
from mcp.server.transport_security import TransportSecuritySettings

callers_token = ContextVar[str]("callers_token")
"""The tools call the routes with it, so they see what the caller may and no more."""

_CHECKED = TransportSecuritySettings(enable_dns_rebinding_protection=False)


def as_asgi(server: MCPServer[Any]) -> Callable[..., Awaitable[None]]:
    async def app(*request: Any) -> None:
        """Each request stands by itself, so a restart loses no session, and nothing runs between requests."""
        headers = dict(request[0]["headers"])
        callers_token.set(headers[b"authorization"].decode("latin-1").partition(" ")[2].strip())
        server.streamable_http_app(stateless_http=True, json_response=True, transport_security=_CHECKED)
        manager = server.session_manager
        async with manager.run():
            await manager.handle_request(*request)

    return app
