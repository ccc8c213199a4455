"""How fast the real server lists a full queue of proposals while it distills, with a stand-in for the model."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from stand_ins.api_server import client_of
from stand_ins.samples import prose, teaching, theme, write_lines
from stand_ins.scripted_ollama import ScriptedOllama, default_script, skill_reply
from stillhouse import Agent
from stillhouse.store.settings import GateSettings

TOKEN = "a-token-for-this-benchmark"


def fill(home, ollama, environment, episodes):
    times = [datetime.now(UTC) - timedelta(days=40)]
    with Agent.open(Agent.init(home, environment={}), environment=environment, clock=lambda: times[-1]) as agent:
        for number in range(GateSettings().queue):
            for text in theme(prose(40, number).rstrip("."), (f"a{number}", f"b{number}", f"c{number}")):
                times.append(times[-1] + timedelta(days=1))
                agent.remember(text)
            ollama.replies = [skill_reply(f"skill-{number}", *(prose(80, number * 10 + n + 100) for n in range(4)))]
            agent.grow("insight")
        records = (teaching(prose(90, n + 1000), f"author{n}", post=prose(2000, -n)) for n in range(episodes))
        agent.import_paths(write_lines(home / "episodes.jsonl", records))


def measure(api):
    run, seconds = api.post("/runs", json={"kind": "distill"}).json(), []
    while run["status"] in ("queued", "running"):
        started = time.perf_counter()
        listed = api.get("/proposals").raise_for_status().json()
        seconds.append(time.perf_counter() - started)
        run = api.get(f"/runs/{run['id']}").json()
    median, p95, most = np.percentile(seconds, [50, 95, 100]) * 1000
    print(f"Distill {run['status']}: {run['counts']['episodes']:,} episodes. {len(seconds):,} lists of {len(listed)}:")
    print(f"median {median:.1f} ms, 95th percentile {p95:.1f} ms, slowest {most:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--model-seconds", type=float, default=0, help="how long the stand-in takes over a reply")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, closing(ScriptedOllama()) as ollama:
        home = Path(scratch, "home")
        environment = {"PATH": os.environ["PATH"], "OLLAMA_BASE_URL": ollama.url, "STILLHOUSE_TOKEN": TOKEN}
        fill(home, ollama, environment, arguments.episodes)
        ollama.script = lambda request: time.sleep(arguments.model_seconds) or default_script(request)
        command = [Path(sys.executable).with_name("stillhouse"), "serve", "--home", home, "--port", "0", "--json"]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as server:
            try:
                with client_of(json.loads(server.stdout.readline())["url"], TOKEN) as api:
                    measure(api)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
