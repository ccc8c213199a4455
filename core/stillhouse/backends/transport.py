"""JSON over HTTP to one trusted host, with time-outs and retries. It follows no redirect and uses no proxy."""

import ipaddress
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

import httpx

from stillhouse.errors import BadInput, ModelUnavailable
from stillhouse.store.settings import ModelSettings

CONNECT_SECONDS = 5.0
LOOKUP_SECONDS = 30.0
FIRST_BACK_OFF_SECONDS = 0.5
MAX_REPLY_BYTES = 32_000_000
OLLAMA_SETTING = "OLLAMA_BASE_URL (model.base_url)"
OVERFLOW = re.compile(r"context (length|size|window)|too (long|large)|exceeds? .*context", re.IGNORECASE)


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: bytes

    @property
    def is_transient(self) -> bool:
        return self.status == 429 or self.status >= 500


class Transport:
    def __init__(self, settings: ModelSettings, *, how_to_start: str, setting: str = OLLAMA_SETTING) -> None:
        self.url = trusted_url(settings.base_url, settings.trusted_hosts, setting)
        self._setting = setting
        self._settings = settings
        self._how_to_start = how_to_start
        self._client: httpx.Client | None = None

    def close(self) -> None:
        if self._client:
            self._client.close()

    def send(self, path: str, body: object = None, *, slow: bool = False) -> HttpReply:
        """GET, or POST if there is a body. A `slow` request runs a model, and gets the long time-out."""
        seconds = self._settings.timeout_seconds if slow else min(self._settings.timeout_seconds, LOOKUP_SECONDS)
        for attempt in range(self._settings.retries):
            try:
                answer = self._send_once(path, body, seconds)
                if not answer.is_transient:
                    return answer
            except httpx.RequestError:
                pass  # The last try reports it.
            time.sleep(FIRST_BACK_OFF_SECONDS * 2**attempt)
        try:
            return self._send_once(path, body, seconds)
        except httpx.ReadTimeout as error:
            raise ModelUnavailable(
                f"The model server at {self.url} timed out after {seconds:g} seconds. "
                "Restart it if it is stuck, or raise model.timeout_seconds."
            ) from error
        except httpx.RequestError as error:
            raise ModelUnavailable(f"Nothing answers at {self.url} ({error}). {self._how_to_start}") from error

    def _send_once(self, path: str, body: object, seconds: float) -> HttpReply:
        if self._client is None:
            # Loading certificates is slow, and plain HTTP needs none.
            self._client = httpx.Client(trust_env=False, follow_redirects=False, verify=self.url.startswith("https"))
        method = "GET" if body is None else "POST"
        timeout = httpx.Timeout(seconds, connect=CONNECT_SECONDS)
        with self._client.stream(method, self.url + path, json=body, timeout=timeout) as response:
            if 300 <= response.status_code < 400:
                raise ModelUnavailable(
                    f"{self.url} answered with a redirect, which is never followed. "
                    f"Set {self._setting} to the model server itself."
                )
            content = bytearray()
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise ModelUnavailable(f"{self.url} sent over {MAX_REPLY_BYTES:,} bytes. Check {self._setting}.")
            return HttpReply(response.status_code, bytes(content))


def trusted_url(address: str, trusted_hosts: Sequence[str], setting: str = OLLAMA_SETTING) -> str:
    """Episodes are sent to this address, so it has to be this machine or a host that the owner has named."""
    try:
        url = httpx.URL(address if "://" in address else f"http://{address}")
        host = url.host
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
        host = ""
    if url.scheme not in ("http", "https") or not host or url.userinfo or url.query or (url.port or 0) > 65535:
        raise BadInput(f"{setting} is not a plain address. Write it like http://127.0.0.1:11434.")
    if not _is_loopback(host) and host not in {trusted.lower().strip("[]") for trusted in trusted_hosts}:
        raise BadInput(
            f"The model host {host} is not loopback. If you trust it with every episode, "
            f"add {host} to OLLAMA_TRUSTED_HOSTS."
        )
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
