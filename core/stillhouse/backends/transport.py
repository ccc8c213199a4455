"""JSON over HTTP to one trusted host, with time-outs and retries. It follows no redirect and uses no proxy.

httpx is imported where it is used: it takes a tenth of a second, and most commands call no model.
"""

import ipaddress
import json
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from stillhouse.backends.deadlines import Silence, within
from stillhouse.backends.faults import broken_off
from stillhouse.backends.overhearing import Overhearing
from stillhouse.errors import BadInput, ModelUnavailable, Notify, unheard
from stillhouse.llm.stopping import stoppably, stopped_by
from stillhouse.store.settings import ModelSettings

if TYPE_CHECKING:
    import httpx

CONNECT_SECONDS = 5.0
LOOKUP_SECONDS = 30.0
FIRST_BACK_OFF_SECONDS = 0.5
MAX_REPLY_BYTES = 32_000_000
OLLAMA_SETTING = "OLLAMA_BASE_URL (model.base_url)"


@dataclass(frozen=True)
class HttpReply:
    status: int
    body: bytes

    @property
    def is_transient(self) -> bool:
        return self.status == 429 or self.status >= 500


class _Line:
    """One request's connection, which another thread can cut. A model server stops working only when it is cut."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._is_cut = False

    def trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._socket = details["return_value"].get_extra_info("socket")
            if self._is_cut:
                self.cut()

    def cut(self) -> None:
        self._is_cut = True
        if self._socket:
            with suppress(OSError):  # It is closed already.
                self._socket.shutdown(socket.SHUT_RDWR)


class Transport:
    def __init__(
        self, settings: ModelSettings, on_silence: Notify = unheard, *, how_to_start: str, setting: str = OLLAMA_SETTING
    ) -> None:
        self.url = trusted_url(settings.base_url, settings.trusted_hosts, setting)
        self._setting = setting
        self._settings = settings
        self._on_silence = on_silence
        self._how_to_start = how_to_start

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()

    def send(
        self, path: str, body: object = None, *, slow: bool = False, overhearing: Overhearing | None = None
    ) -> HttpReply:
        """GET, or POST if there is a body. A `slow` request runs a model, and gets the long time-out."""
        import httpx

        seconds = self._settings.timeout_seconds if slow else min(self._settings.timeout_seconds, LOOKUP_SECONDS)
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        with within(seconds, lambda: self._timed_out(seconds)):
            for attempt in range(self._settings.retries):
                with suppress(httpx.RequestError):  # The last try reports it.
                    answer = self._send_once(path, content, seconds, overhearing)
                    if not answer.is_transient:
                        return answer
                if overhearing and overhearing.was_heard:  # Another try might say something else.
                    raise broken_off(self.url)
                overhearing = overhearing and overhearing.anew()
                stoppably(partial(time.sleep, FIRST_BACK_OFF_SECONDS * 2**attempt))
            try:
                return self._send_once(path, content, seconds, overhearing)
            except (httpx.ReadError, httpx.RemoteProtocolError) as error:
                raise broken_off(self.url) from error
            except httpx.RequestError as error:
                raise ModelUnavailable(f"Nothing answers at {self.url} ({error}). {self._how_to_start}") from error

    @cached_property
    def _client(self) -> "httpx.Client":
        import httpx

        return httpx.Client(
            trust_env=False,
            follow_redirects=False,
            verify=self.url.startswith("https"),  # Loading certificates is slow, and plain HTTP needs none.
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_keepalive_connections=0),  # Only a new connection shows its socket.
            headers={"Content-Type": "application/json"},
        )

    def _timed_out(self, seconds: float) -> ModelUnavailable:
        return ModelUnavailable(
            f"The model server at {self.url} timed out after {seconds:g} seconds. "
            "Restart it if it is stuck, or raise model.timeout_seconds."
        )

    def _send_once(
        self, path: str, content: bytes | None, seconds: float, overhearing: Overhearing | None
    ) -> HttpReply:
        line = _Line()
        silence = Silence(f"A call to {self.url}{path}", seconds, len(content or b""), self._on_silence)
        method = "GET" if content is None else "POST"
        request = self._client.build_request(method, self.url + path, content=content, extensions={"trace": line.trace})
        try:
            with stopped_by(silence.check):
                return stoppably(lambda: self._exchange(request, silence, overhearing))
        finally:
            line.cut()

    def _exchange(self, request: "httpx.Request", silence: Silence, overhearing: Overhearing | None) -> HttpReply:
        with closing(self._client.send(request, stream=True)) as response:
            if 300 <= response.status_code < 400:
                raise ModelUnavailable(
                    f"{self.url} answered with a redirect, which is never followed. "
                    f"Set {self._setting} to the model server itself."
                )
            content = bytearray()
            for chunk in response.iter_bytes():
                silence.end()
                content += chunk
                if len(content) > MAX_REPLY_BYTES:
                    raise ModelUnavailable(f"{self.url} sent over {MAX_REPLY_BYTES:,} bytes. Check {self._setting}.")
                if overhearing and response.status_code == 200 and not overhearing.take(chunk):
                    del content[content.rindex(b"\n") :]
                    break
            return HttpReply(response.status_code, bytes(content))


def trusted_url(address: str, trusted_hosts: Sequence[str], setting: str = OLLAMA_SETTING) -> str:
    """Episodes are sent to this address, so it has to be this machine or a host that the owner has named."""
    import httpx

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
