"""Each daily action through each interface, and each page of the console, in a small home and a large one.

A stand-in answers at once for the chat model and the embedder. The reranker and the checker are the real ones.
"""

import argparse
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.search_speed import alone
from benchmarks.years import build, stand_in, text
from stand_ins.api_server import client_of, root
from stand_ins.console_visitors import signed_in
from stand_ins.samples import theme
from stillhouse import Agent
from stillhouse.store import Home, tokens

SIZES = {"small": (20, 3), "large": (5000, 365)}
"""Documents, and days of use."""
TOKEN = "a-token-for-this-benchmark"
COMMAND = Path(sys.executable).with_name("stillhouse")
PAGES = "/ /tasks /chat /documents /imports /inbox /proposals /drafts /memory /memory/map /memory/views /memory/noise"
PAGES += " /memory/authors /character /character/history /character/prompts /activity /activity/runs /activity/counts"


def fill(home, documents, days):
    build(home, days, datetime.now(UTC))
    rng = random.Random(3)
    for number in range(documents):
        file = home.parent / f"{home.name}-notes/folder-{number % 50}/note-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        paragraphs = (" ".join(text(rng, 14) for _ in range(5)) for _ in range(4))
        file.write_text("\n\n".join([f"# {text(rng, 3)}", *paragraphs]))
    with stand_in() as ollama, Agent.open(home) as agent:
        agent.import_paths(home.parent / f"{home.name}-notes", as_owner=True)
        agent.reindex()
        for lesson in theme():
            agent.remember(lesson)
        ollama.script = lambda _: {"answer": text(rng, 14)}
        for _ in range(days // 2):
            agent.ask(text(rng, 8))


@contextmanager
def served(home):
    command = [COMMAND, "serve", "--home", home, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            with client_of(json.loads(server.stdout.readline())["url"], TOKEN) as api:
                yield api
        finally:
            server.terminate()


def new_file(home, words):
    (file := home.parent / f"new-{time.time_ns()}.md").write_text(words)
    return file


def commands(home, fresh):
    def run(*arguments):
        done = subprocess.run([COMMAND, *arguments, "--home", home, "--json"], check=True, capture_output=True)
        return json.loads(done.stdout)

    answer = run("ask", fresh())["id"]
    return {
        **{name: partial(run, name) for name in ("status", "brief", "tasks", "proposals")},
        **{name: lambda name=name: run(name, fresh()) for name in ("ask", "search", "remember")},
        "feedback": partial(run, "feedback", answer, "good"),
        "import": lambda: run("import", new_file(home, fresh()), "--as-owner"),
    }


def requests(api, chat_token, fresh):
    def send(method, path, **options):
        return api.request(method, path, **options).raise_for_status().json()

    def complete(model):
        body = {"model": model, "messages": [{"role": "user", "content": fresh()}]}
        return send(
            "POST", root(api, "/v1/chat/completions"), json=body, headers={"Authorization": f"Bearer {chat_token}"}
        )

    answer = send("POST", "/ask", json={"text": fresh()})["id"]
    return {
        **{f"API {name}": partial(send, "GET", f"/{name}") for name in ("status", "tasks", "proposals")},
        "API brief": partial(send, "POST", "/brief"),
        "API ask": lambda: send("POST", "/ask", json={"text": fresh()}),
        "API search": lambda: send("GET", "/search", params={"q": fresh()}),
        "API remember": lambda: send("POST", "/notes", json={"text": fresh()}),
        "API feedback": partial(send, "POST", f"/answers/{answer}/feedback", json={"good": True}),
        "API import": lambda: send("POST", "/imports", params={"format": "note", "name": fresh()}, content=fresh()),
        **{f"/v1 {model}": partial(complete, model) for model in ("stillhouse", "stillhouse-private")},
    }


def pages(visitor, fresh):
    def under(address, start):
        return next(link for link in visitor.open(address).links if link.startswith(start))

    def get(address):
        visitor.client.get(address.replace("WORDS", fresh())).raise_for_status()

    pattern = under("/memory", "/memory/patterns/")
    found = [
        *(under(f"/{name}", f"/{name}/") for name in ("documents", "chat", "activity/runs", "character/history")),
        under(f"/search?q={fresh()}", "/source"),
        under("/character", "/character/skill/"),
        under(pattern, "/memory/episodes/"),
        pattern,
    ]
    named = {it: it for it in [*PAGES.split(), "/search?q=WORDS", "/memory?q=WORDS", "/documents?name=note-1"]}
    named |= {re.sub(r"[^/=]+$", "ID", it): it for it in found}
    return {f"page {name}": partial(get, address) for name, address in named.items()}


def timed(actions, repeats):
    def once(action):
        started = time.perf_counter()
        action()
        return (time.perf_counter() - started) * 1000

    return {name: median(once(action) for _ in range(repeats)) for name, action in actions.items()}


def measure(home):
    seeds = itertools.count()

    def fresh():
        return text(random.Random(f"asked {next(seeds)}"), 8)

    with stand_in():
        os.environ["STILLHOUSE_TOKEN"] = TOKEN
        times = {f"command {name}": ms for name, ms in timed(commands(home, fresh), 3).items()}
        chat_token = tokens(Home.locate(home, {}), {})["chat"]
        with served(home) as api, signed_in(api) as visitor:
            return times | timed(requests(api, chat_token, fresh), 9) | timed(pages(visitor, fresh), 9)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which the homes are kept for the next time")
    keep, times = parser.parse_args().keep, {}
    for name, size in SIZES.items():
        with tempfile.TemporaryDirectory() as scratch:
            if not (built := Path(keep or scratch, name)).exists():
                alone(fill, built, *size)
            times[name] = measure(shutil.copytree(built, Path(scratch, "home")))
    print(f"{'Median ms':<32}{'Small':>8}{'Large':>8}{'Ratio':>7}")
    for name, small in times["small"].items():
        print(f"{name:<32}{small:>8.0f}{times['large'][name]:>8.0f}{times['large'][name] / small:>7.1f}")


if __name__ == "__main__":
    main()
