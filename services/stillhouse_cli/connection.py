"""HTTP to a Stillhouse server: the one that STILLHOUSE_URL names, or the one that holds the home."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import IO
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from stillhouse.errors import BadInput, NotFound, Notify, StillhouseError
from stillhouse.store import Address, Record

CONNECT_SECONDS = 5.0

Query = Mapping[str, str | int | None]


class _Problem(Record):
    code: str
    message: str


class _Failure(Record):
    error: _Problem


class Connection:
    def __init__(self, address: Address, notify: Notify) -> None:
        url = address.url if "://" in address.url else f"http://{address.url}"
        self.url = url.rstrip("/").removesuffix("/api/v1")
        self._notify = notify
        try:
            self._client = httpx.Client(
                base_url=f"{self.url}/api/v1",
                headers={b"Authorization": f"Bearer {address.token}".encode()},
                timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),  # The server has its own limit for the model.
                trust_env=False,
                follow_redirects=False,
                verify=self.url.startswith("https"),
            )
        except (httpx.InvalidURL, ValueError) as error:
            raise BadInput("STILLHOUSE_URL is not an address. Write it like http://127.0.0.1:8765.") from error

    def close(self) -> None:
        self._client.close()

    def get(self, *path: str, **query: str | int | None) -> bytes:
        return self._send("GET", path, query, None)

    def post(self, *path: str, **fields: object) -> bytes:
        return self._send("POST", path, {}, _as_json(fields))

    def put(self, *path: str, **fields: object) -> bytes:
        return self._send("PUT", path, {}, _as_json(fields))

    def trigger(self, *path: str, **query: str | int | None) -> bytes:
        """A POST with no body."""
        return self._send("POST", path, query, None)

    def upload(self, path: str, file: IO[bytes], **query: str | int | None) -> bytes:
        return self._send("POST", (path,), query, file)

    def download(self, path: str, file: IO[bytes], **query: str | int) -> None:
        with self._answer("GET", (path,), query, None) as response:
            file.writelines(response.iter_bytes())

    def events(self, *path: str, **fields: object) -> Iterator[bytes]:
        """The data of each server-sent event. Leaving off closes the connection, which stops the work."""
        with self._answer("POST", path, {}, _as_json(fields)) as response:
            yield from (line[5:].encode() for line in response.iter_lines() if line.startswith("data:"))

    def _send(self, method: str, path: tuple[str, ...], query: Query, body: bytes | IO[bytes] | None) -> bytes:
        with self._answer(method, path, query, body) as response:
            return response.read()

    @contextmanager
    def _answer(
        self, method: str, path: tuple[str, ...], query: Query, body: bytes | IO[bytes] | None
    ) -> Iterator[httpx.Response]:
        odd = [part for part in path if not part.strip(".") or "/" in part]
        if odd:  # It would name another route.
            raise NotFound(f"{odd[0]!r} is not an id.")
        route = "/".join(quote(part, safe="", errors="replace") for part in path)
        try:
            parameters = {name: value for name, value in query.items() if value is not None}
            with self._client.stream(method, route, params=parameters, content=body) as response:
                for notice in response.headers.get_list("Stillhouse-Notice"):
                    self._notify(json.loads(notice))
                if not response.is_success:
                    raise self._failure(response)
                yield response
        except (httpx.InvalidURL, UnicodeError) as error:
            raise BadInput("That is too long for a request, or is not valid text. Shorten or retype it.") from error
        except httpx.LocalProtocolError:
            raise BadInput("STILLHOUSE_TOKEN cannot be sent. Set it to what `stillhouse token` prints.") from None
        except httpx.RequestError as error:
            raise StillhouseError(
                f"No Stillhouse answers at {self.url} ({error}). Start `stillhouse serve`, or mend STILLHOUSE_URL."
            ) from error

    def _failure(self, response: httpx.Response) -> StillhouseError:
        if response.status_code == 401:
            return BadInput(
                f"{self.url} refused the token. Set STILLHOUSE_TOKEN to what `stillhouse token` prints there."
            )
        try:
            return StillhouseError(_Failure.model_validate_json(response.read()).error.message)
        except ValidationError:
            return BadInput(
                f"{self.url} does not answer as Stillhouse (HTTP {response.status_code}). Mend STILLHOUSE_URL."
            )


def _as_json(fields: Mapping[str, object]) -> bytes:
    return json.dumps(fields, default=date.isoformat).encode()
