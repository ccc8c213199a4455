"""The HTTP side: it keeps each request, and goes wrong in the ways that a test asks for."""

import contextlib
import json
import re
import socketserver
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote

from . import shapes
from .service import PREFIX, Service

UNSET = object()  # None is a body too: JSON's null.


@dataclass
class Request:
    method: str
    full_path: str
    query: dict
    headers: object
    raw: bytes
    body: object = None
    status: int | None = None

    @property
    def path(self):
        return self.full_path.removeprefix(PREFIX)


@dataclass
class Fault:
    method: str = ""
    pattern: str = ""
    status: int | None = None
    body: object = UNSET
    headers: dict | None = None
    after: bool = False
    drop: bool = False
    times: int = 1
    hang: float = 0


class MoltbookStandIn(Service):
    def __init__(self, clock=lambda: datetime.now(UTC), address=("127.0.0.1", 0), tls=None):
        super().__init__(clock)
        self.requests = []
        self.hook = None
        self._faults = []
        self._closed = threading.Event()
        self._server = Server(address, Handler)
        self._server.stand_in, self._server.tls = self, tls
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def fault(self, method, pattern, *args, **options):
        """See Fault for the options. Without a status, a body or `drop`, the real answer is still given."""
        self._faults.append(Fault(method, pattern, *args, **options))

    def respond(self, request):
        """Gives the status, the body and the headers, or None to drop the connection."""
        fault = self._receive(request)
        replaced = fault.status is not None or fault.body is not UNSET
        real = self._act(request) if fault.after else None
        if self._closed.wait(fault.hang) or fault.drop:
            return None
        if replaced:
            status, body, headers = fault.status or 200, fault.body, {}
            if body is UNSET:
                body = shapes.error(self, request.full_path, status, responses.get(status, "Error").capitalize())
        else:
            status, body, headers = real or self._act(request)
        request.status = status
        return status, body, headers | (fault.headers or {})

    def _receive(self, request):
        with self.lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.times > 0 and fault.method == request.method and re.search(fault.pattern, request.path):
                    fault.times -= 1
                    return fault
        return Fault()

    def _act(self, request):
        # The hook runs outside the lock, so that it may wait for other requests.
        if hook := self.hook:
            hook(request, "before")
        answer = self.answer(request)
        if hook := self.hook:
            hook(request, "after")
        return answer


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128

    def finish_request(self, request, client_address):
        # This is the connection's own thread, so a slow handshake holds up nobody else.
        request.settimeout(30)
        with contextlib.suppress(OSError):  # The handshake has failed, or the client is gone.
            if self.tls:
                request = self.tls.wrap_socket(request, server_side=True)
            with request if self.tls else contextlib.nullcontext():
                super().finish_request(request, client_address)


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path, _, query = self.path.partition("?")
        request = Request(self.command, unquote(path), dict(parse_qsl(query)), self.headers, raw)
        with contextlib.suppress(ValueError):
            request.body = json.loads(raw)
        answer = self.server.stand_in.respond(request)
        if answer is None:
            return
        status, body, headers = answer
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(content)}
        self.send_response(status)
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
