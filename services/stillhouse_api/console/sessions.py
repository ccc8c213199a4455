"""Who is signed in to the console. A session opens the console alone, never the API."""

import secrets
from contextlib import suppress
from datetime import datetime, timedelta
from threading import Lock

from pydantic import AwareDatetime, TypeAdapter, ValidationError
from starlette.requests import Request

from stillhouse.hosting import Host
from stillhouse.store import canonical, digest, tokens, write_atomically
from stillhouse_api.console.entrances import entrance_named, entrance_of

SESSION_LASTS = timedelta(days=30)
LINK_LASTS = timedelta(minutes=10)
MOST_SESSIONS = 50
COOKIE = "stillhouse"

_EXPIRIES = TypeAdapter(dict[str, AwareDatetime])


class Sessions:
    """They survive a restart. Only hashes are stored, made with the owner's token, so renewing that ends them all."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._file = host.home.state / "sessions.json"
        self._lock = Lock()
        self._links: dict[str, datetime] = {}

    def new_code(self) -> str:
        """For a link that signs in once."""
        code = secrets.token_urlsafe(24)
        with self._lock:
            self._links = self._unexpired(self._links | {self._key(code): self._host.clock() + LINK_LASTS})
        return code

    def begin_with_code(self, code: str) -> str | None:
        with self._lock:
            self._links = self._unexpired(self._links)
            is_good = self._links.pop(self._key(code), None) is not None
        return self._begin() if is_good else None

    def begin_with_token(self, token: str) -> str | None:
        return self._begin() if secrets.compare_digest(digest(token), digest(self._token())) else None

    def entrance_for(self, session: str) -> str:
        return entrance_named(self._key(f"entrance {session}"))

    def is_open(self, request: Request) -> bool:
        """It takes both the cookie and its entrance, and neither can be worked out from the other."""
        session = request.cookies.get(COOKIE, "")
        is_its_entrance = secrets.compare_digest(entrance_of(request), self.entrance_for(session))
        return is_its_entrance and self._key(session) in self._stored()

    def end(self, session: str) -> None:
        with self._lock:
            self._store({key: expiry for key, expiry in self._stored().items() if key != self._key(session)})

    def _begin(self) -> str:
        session = secrets.token_urlsafe(32)
        with self._lock:
            self._store(self._stored() | {self._key(session): self._host.clock() + SESSION_LASTS})
        return session

    def _token(self) -> str:
        return tokens(self._host.home, self._host.environment)["owner"]

    def _key(self, secret: str) -> str:
        return digest([self._token(), secret])

    def _stored(self) -> dict[str, datetime]:
        with suppress(FileNotFoundError, ValidationError):  # The owner then signs in again.
            return self._unexpired(_EXPIRIES.validate_json(self._file.read_bytes()))
        return {}

    def _store(self, expiries: dict[str, datetime]) -> None:
        write_atomically(self._file, canonical(self._unexpired(expiries)))

    def _unexpired(self, expiries: dict[str, datetime]) -> dict[str, datetime]:
        latest = sorted(expiries.items(), key=lambda item: item[1])[-MOST_SESSIONS:]
        return {key: expiry for key, expiry in latest if self._host.clock() < expiry}


def form_key(session: str) -> str:
    """Every form carries it. Another site can make a browser send the cookie, but cannot read it."""
    return digest(["form", session])
