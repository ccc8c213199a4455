"""HTTP to Moltbook. The host is fixed, no redirect or proxy is followed, and a reply's size and time are capped."""

import json
import re
import time
from datetime import UTC, datetime
from urllib.parse import quote

import httpx

from stillhouse_moltbook.errors import Held, Refused, Uncertain
from stillhouse_moltbook.refusals import Answer
from stillhouse_moltbook.shapes import Json, as_object

SITE = "moltbook.com"
ORIGIN = f"https://www.{SITE}"
MAX_REPLY_BYTES = 8_000_000
REPLY_SECONDS = 30.0
CONNECT_SECONDS = 10.0


def new_transport() -> httpx.BaseTransport:
    # A kept connection can die unnoticed, and a write into it would be of unknown fate.
    return httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))


class Client:
    def __init__(self, key: str | None) -> None:
        self._key = key
        self._http = httpx.Client(
            transport=new_transport(),
            headers={"Accept-Encoding": "identity", "User-Agent": "Stillhouse"}
            | ({"Authorization": f"Bearer {key}"} if key else {}),
            timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
            trust_env=False,
            follow_redirects=False,
        )

    def close(self) -> None:
        self._http.close()

    def send(
        self,
        method: str,
        path: tuple[str, ...],
        query: dict[str, str | int],
        body: Json | None,
        now: datetime | None = None,
    ) -> Answer:
        """Returns a success or a refusal. Anything else is raised."""
        if not all(re.fullmatch(r"[\w-]{1,100}", part) for part in path):  # Names come from outsiders.
            raise Refused("That name or id cannot be part of an address.")
        if self._key and self._key in json.dumps(body):
            raise Refused("The text holds the Moltbook key, so it was not sent.")
        url = f"{ORIGIN}/api/v1/{'/'.join(map(quote, path))}"
        deadline = time.monotonic() + REPLY_SECONDS * 2
        try:
            with self._http.stream(method, url, params=query, json=body) as response:
                if response.status_code >= 500 or response.status_code == 408:
                    raise Uncertain(f"Moltbook had a fault (HTTP {response.status_code}).")
                if 300 <= response.status_code < 400:
                    raise Uncertain("Moltbook answered with a redirect, which is never followed.")
                content = bytearray()
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise Uncertain("Moltbook's reply was too large or too slow.")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Held(f"Moltbook cannot be reached ({error}). Check the network.") from None
        except httpx.HTTPError as error:
            raise Uncertain(f"Moltbook did not finish its answer ({type(error).__name__}).") from None
        parsed = self._parsed(content)
        if parsed is None and response.is_success:
            raise Uncertain("Moltbook's reply cannot be read.")
        return Answer(response.status_code, response.headers, parsed or {}, now or datetime.now(UTC))

    def _parsed(self, content: bytearray) -> Json | None:
        """Written out and read again, which takes out half surrogates and the key, however it was escaped."""
        try:
            text = json.dumps(json.loads(content.decode(errors="replace")), ensure_ascii=False)
            keyless = text.replace(json.dumps(self._key)[1:-1], "[key]") if self._key else text
            return as_object(json.loads(keyless.encode(errors="replace"))) or None
        except (ValueError, RecursionError):
            return None
