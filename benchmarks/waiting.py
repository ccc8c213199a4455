"""What the owner waits for while the model hangs, and what a long note and a command's start cost.

A stand-in answers for both models, or does not.
"""

import argparse
import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from stand_ins.api_server import client_of, until
from stand_ins.samples import prose, teachings, write_lines
from stand_ins.scripted_ollama import Hang, ScriptedOllama
from stillhouse import Agent
from stillhouse.store import Home, live_server

ASKS, SAMPLES, TRIES = 200, 200, 5
COMMAND = [sys.executable, "-m", "stillhouse_cli"]


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@contextmanager
def new_home():
    with tempfile.TemporaryDirectory() as scratch, closing(ScriptedOllama()) as ollama:
        os.environ |= {"OLLAMA_BASE_URL": ollama.url, "STILLHOUSE_HOME": f"{scratch}/home"}
        home = Agent.init()
        (home / "stillhouse.toml").write_text("schedule.enabled = false\nserver.requests_per_second = 10000\n")
        with Agent.open() as agent:
            agent.import_paths(write_lines(Path(scratch, "episodes.jsonl"), teachings(1)))
        yield home, ollama


@contextmanager
def command(*arguments):
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def served():
    with new_home() as (home, ollama), command("serve", "--port", "0") as process:
        address = until(lambda: live_server(Home.locate(home, {})))
        with client_of(address.url, address.token) as api:
            yield api, ollama, process


def asking(api):
    connection = socket.create_connection((api.base_url.host, api.base_url.port))
    body = json.dumps({"text": "Is anyone there?"})
    head = f"Host: 127.0.0.1\r\nAuthorization: {api.headers['authorization']}\r\nContent-Length: {len(body)}"
    connection.sendall(f"POST /api/v1/ask HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    return connection


def hanging(ollama, begin):
    """Gives the call that hangs, and whatever `begin` gave."""
    ollama.replies = [hang := Hang()]
    begun = begin()
    assert hang.began.wait(60)
    return hang, begun


def crowd():
    with served() as (api, ollama, _):
        ollama.script = lambda _: Hang()
        connections = [asking(api) for _ in range(ASKS)]
        until(lambda: ollama.chats)
        for name, call in {"pause": lambda: api.post("/pause"), "status": lambda: api.get("/status")}.items():
            seconds = []
            for _ in range(SAMPLES):
                api.post("/resume")  # So that each pause has something to write.
                seconds.append(timed(lambda call=call: call().raise_for_status()))
            print(f"{name} after {ASKS} asks: p99 {statistics.quantiles(seconds, n=100)[98] * 1000:.0f} ms")
        for connection in connections:
            connection.close()


def stops():
    seconds = {
        "a chat reaches the model": [],
        "a cancel": [],
        "a closed connection": [],
        "a shutdown": [],
        "Ctrl-C": [],
    }

    def note(name, hang, stop):
        seconds[name].append(timed(lambda: (stop(), hang.dropped.wait(60))))

    def try_each(api, ollama, process):
        def distill():
            return api.post("/runs", json={"kind": "distill"}).json()["id"]

        hang, run = hanging(ollama, distill)
        ollama.replies = [chat := Hang(), again := Hang()]
        connections = []
        seconds["a chat reaches the model"].append(
            timed(lambda: (connections.append(asking(api)), chat.began.wait(60)))
        )
        assert hang.dropped.is_set()
        note("a closed connection", chat, connections[0].close)
        assert again.began.wait(60)
        note("a cancel", again, lambda: api.post(f"/runs/{run}/cancel"))
        note("a shutdown", hanging(ollama, distill)[0], process.terminate)

    for _ in range(TRIES):
        with served() as server:
            try_each(*server)
        with new_home() as (_, ollama):
            ollama.replies = [hang := Hang()]
            with command("distill") as process:
                assert hang.began.wait(60)
                note("Ctrl-C", hang, lambda process=process: process.send_signal(signal.SIGINT))
    for name, found in seconds.items():
        print(f"{name}: at most {max(found):.2f} s")


def notes():
    seconds = []
    for characters in (99_000, 990_000):
        with new_home() as (home, ollama), Agent.open() as agent:
            agent.distill()
            lessons = iter(prose(200_000, seed=1).split(". "))
            entity = {"name": "no such thing", "kind": "thing"}
            ollama.script = lambda _, lessons=lessons, entity=entity: {
                "lessons": [{"text": f"{next(lessons)}.", "episodes": ["E1"], "entities": [entity]}]
            }
            (home.parent / "note.md").write_text(prose(characters))
            importing = timed(partial(agent.import_paths, home.parent / "note.md", as_owner=True))
            seconds.append(importing + timed(agent.distill))
    print(f"a note of 99 KB: {seconds[0]:.2f} s; of 990 KB: {seconds[1]:.2f} s, {seconds[1] / seconds[0]:.1f} times")


def start():
    def least(argument):
        return min(
            timed(lambda: subprocess.run([*COMMAND, argument], check=True, capture_output=True)) for _ in range(9)
        )

    with new_home():
        helping, status = least("--help"), least("status")
    print(f"--help: {helping:.2f} s; status: {status:.2f} s, {status / helping:.1f} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (crowd, stops, notes, start)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=list(parts))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # The children of a background job would ignore it.
    for name in parser.parse_args().only:
        parts[name]()
