"""The real server in a thread, a client for it, a fake clock, and ways to wait."""

import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx

from stillhouse_api.server import listening
from stillhouse_cli.commands.mcp import over_http


class FakeClock:
    def __init__(self):
        self.now = datetime(2026, 3, 20, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, **amount):
        self.now += timedelta(**amount)


def client_of(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=300, trust_env=False, verify=False)


def root(client, path=""):
    return f"http://{client.base_url.netloc.decode()}{path}"


def until(condition, seconds=60, pause=0.01):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


def ended(client, run_id, seconds=60):
    def look():
        run = client.get(f"/runs/{run_id}").json()
        return run if run["status"] not in ("queued", "running", "cancelling") else None

    return until(look, seconds, pause=seconds / 6000)


def run(client, kind, seconds=60):
    return ended(client, client.post("/runs", json={"kind": kind}).json()["id"], seconds)


@contextmanager
def running(host):
    """The real server in a thread. It gives the address."""
    with listening(host, 0, mcp_at=over_http) as server:
        thread = threading.Thread(target=server.run)
        thread.start()
        try:
            yield server.url
        finally:
            server.stop()
            thread.join()
