"""Takes one turn of the real adapter, and is killed at the given point: before or after a request or a disk write."""

import itertools
import os
import signal
import sys
from datetime import datetime
from pathlib import Path

import httpx

from stillhouse_moltbook import client
from stillhouse_moltbook.adapter import attached
from stillhouse_moltbook.folder import Folder
from stillhouse_moltbook.home import Home

api_url, token, moltbook_port, key, folder, now, fatal_point = sys.argv[1:]
points = itertools.count()


def point(name):
    if next(points) == int(fatal_point):
        print(name, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


def handle_request(transport, request, send=httpx.HTTPTransport.handle_request):
    if request.url.host != "127.0.0.1":
        request.url = request.url.copy_with(scheme="http", host="127.0.0.1", port=int(moltbook_port))
    route = request.url.path.rpartition("/")[2]
    if request.method != "POST" or route == "orders":
        return send(transport, request)
    point(f"before {route}")
    (response := send(transport, request)).read()
    point(f"after {route}")
    return response


def write(folder, name, text, real=Folder.write):
    point("before a write")
    real(folder, name, text)


httpx.HTTPTransport.handle_request, Folder.write = handle_request, write
client.new_transport = lambda: httpx.HTTPTransport(verify=False)
timing = {"clock": lambda: datetime.fromisoformat(now), "sleep": lambda _: None}
with attached(Folder(Path(folder)), key, Home(api_url, lambda: token, str), str, **timing) as adapter:
    adapter.turn()
