"""What a request must pass before any route sees it: its host, its origin, its token, and the limits."""

import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from stillhouse.errors import DamagedState
from stillhouse.store import Scope
from stillhouse.text import is_deeper
from stillhouse_api.failures import MCP, OPENAI, WITH_A_TOKEN, Refusal
from stillhouse_api.throttle import Throttle

PREFIX = "/api/v1"
UPLOADS = (f"{PREFIX}/imports", "/imports/files", "/chat-files")
MAX_BODY_BYTES = 4_000_000
MAX_BYTES_WITH_PICTURES = 100_000_000
MAX_NESTING = 16
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")

# Not even the owner's token is taken, so that nobody hands another program the power to approve.
_ONLY_FOR: dict[str, Scope] = {OPENAI: "chat", MCP: "assistant"}

# A chat client sends every earlier picture again with each turn. Inside a text, the quotation marks are escaped.
_PICTURE = re.compile(rb'"(?:url|image_url|file_data|data)"\s*:\s*"[^"\s]{1000,}+"')

_SAFETY_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",  # With none at all, a browser would give our own forms no origin.
    "x-content-type-options": "nosniff",
}


@dataclass
class Guard:
    app: ASGIApp
    allowed_hosts: tuple[str, ...]
    scopes_by_token: Callable[[], Mapping[str, Scope]]
    throttle: Throttle

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        headers = Headers(scope=connection)
        is_api = connection["path"].startswith(WITH_A_TOKEN)
        refusal = self._foreign(headers) or (self._sign_in(connection, headers) if is_api else None)
        caller = "refused" if refusal else connection.get("state", {}).get("token_scope", "pages")
        if not self.throttle.admits(caller):
            message = (
                f"Over {self.throttle.per_second} requests a second. Slow down, or raise server.requests_per_second."
            )
            refusal = Refusal(429, "too_many_requests", message, {"Retry-After": "1"})
        if refusal is None and connection["path"] not in UPLOADS:  # Those stream, under a limit of their own.
            is_a_chat = connection["path"].startswith(OPENAI)
            body = await _read(headers, receive, MAX_BYTES_WITH_PICTURES if is_a_chat else MAX_BODY_BYTES)
            body = _PICTURE.sub(b'"data":""', body) if body and is_a_chat else body
            refusal = _beyond_limits(body)
            receive = _replaying(body or b"", receive)
            # `curl -d` calls its body a form. Only a bearer token gets this far, so no browser is misled by this.
            if is_api:
                MutableHeaders(scope=connection)["content-type"] = "application/json"
        await (refusal or self.app)(connection, receive, send_safely)

    def _foreign(self, headers: Headers) -> Response | None:
        """A web page can reach loopback, by its own origin or under a name that it points here."""
        host = headers.get("host", "").lower()
        if re.sub(r":\d+$", "", host) not in (*LOOPBACK_NAMES, *map(str.lower, self.allowed_hosts)):
            return Refusal(403, "foreign_host", "Use 127.0.0.1, or add this host's name to server.allowed_hosts.")
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            return _from_another_origin()
        # A page on another port of this host counts as the same site, and its images name no origin.
        if headers.get("sec-fetch-site") == "same-site" and headers.get("sec-fetch-dest") != "document":
            return _from_another_origin()
        return None

    def _sign_in(self, connection: Connection, headers: Headers) -> Response | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        try:
            known = self.scopes_by_token()
        except (DamagedState, OSError) as error:
            return Refusal(500, "damaged_state", str(error))
        presented = given.strip().encode("latin-1")
        matches = [scope for token, scope in known.items() if secrets.compare_digest(token.encode(), presented)]
        if scheme.lower() != "bearer" or not matches:
            options = (f" --scope {scope}" for path, scope in _ONLY_FOR.items() if connection["path"].startswith(path))
            command = f"stillhouse token{next(options, '')}"
            message = f"Send `Authorization: Bearer TOKEN`, with the token that `{command}` prints."
            return Refusal(401, "unauthorized", message, {"WWW-Authenticate": "Bearer"})
        for path, scope in _ONLY_FOR.items():
            if connection["path"].startswith(path) and matches[0] != scope:
                message = f"Only the {scope} token works here. `stillhouse token --scope {scope}` prints it."
                return Refusal(403, "forbidden", message)
        connection.setdefault("state", {})["token_scope"] = matches[0]
        return None


def _from_another_origin() -> Response:
    return Refusal(403, "foreign_origin", "Pages from another origin may not call this server.")


async def _read(headers: Headers, receive: Receive, most_bytes: int) -> bytes | None:
    """None if it is too large."""
    if int(headers.get("content-length", 0)) > most_bytes:
        return None
    body = bytearray()
    while len(body) <= most_bytes:
        message = await receive()
        body += message.get("body", b"")
        if message["type"] == "http.disconnect":
            return None  # Half an approval must not be taken for one with no body.
        if not message.get("more_body") and len(body) <= most_bytes:
            return bytes(body)
    return None


def _beyond_limits(body: bytes | None) -> Response | None:
    if body is None or len(body) > MAX_BODY_BYTES:
        return Refusal(413, "too_large", f"A body may have {MAX_BODY_BYTES:,} bytes. Send less at a time.")
    if is_deeper(body, MAX_NESTING):
        return Refusal(400, "too_deep", f"JSON may be nested {MAX_NESTING} deep. Flatten it.")
    return None


def _replaying(body: bytes, then: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return waiting.pop() if waiting else await then()

    return receive
