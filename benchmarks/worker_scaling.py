"""Throughput by the number of workers: real workers and Redis, each worker with a fixed-latency stand-in model."""

import argparse
import shutil
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.listing import SUBJECTS, listed_in, write_notes
from stand_ins import redis_workers
from stand_ins.api_server import until
from stand_ins.pickers import Picker
from stand_ins.samples import prose, teaching, write_lines
from stand_ins.scripted_ollama import ScriptedOllama
from stillhouse import Agent
from stillhouse.opening import open_workspace
from stillhouse.store.home import Home
from stillhouse.store.records import digest, utc_now
from stillhouse.workspace import Shared
from stillhouse_worker.dispatcher import RedisWorkers


def distill(agent):
    agent.distill()
    return digest(agent._workspace.database.column("SELECT hash FROM commits ORDER BY number"))


def list_all(agent):
    answer = agent.ask(SUBJECTS["held-out"]["question"])
    assert answer.is_by_code
    return listed_in(answer.answer)


def timed(work, home, count, seconds, now):
    with ExitStack() as stack:
        url = stack.enter_context(redis_workers.redis_server())
        embedder, *servers = (stack.enter_context(closing(ScriptedOllama())) for _ in range(count + 1))
        for server in servers:
            server.script = lambda request: time.sleep(seconds) or Picker("leak")(request)
            stack.enter_context(redis_workers.worker(url, server.url))
        workers = stack.enter_context(closing(RedisWorkers(url)))
        until(lambda: workers.count() == count)
        environment = {"OLLAMA_BASE_URL": embedder.url}
        workspace = open_workspace(Home.locate(home, {}), environment, print, lambda: now, Shared(workers))
        with Agent(workspace) as agent:
            started = time.perf_counter()
            result = work(agent)
            return time.perf_counter() - started, sum(len(server.chats) for server in servers), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=48, help="of ten episodes each")
    parser.add_argument("--model-seconds", type=float, default=4)
    parser.add_argument("--list", action="store_true", help="time a list over 200 notes instead of a distill")
    arguments, now = parser.parse_args(), utc_now()
    with tempfile.TemporaryDirectory() as scratch:
        original = Agent.init(Path(scratch, "original"), environment={})
        (original / "stillhouse.toml").write_text("distill.batch_episodes = 10")
        records = (
            teaching(prose(90, n), f"author{n}", post=prose(600, n + 10**6)) for n in range(arguments.steps * 10)
        )
        with Agent.open(original, environment={}, clock=lambda: now) as agent:
            if arguments.list:
                write_notes(Path(scratch, "notes"), SUBJECTS["held-out"], 200)
                agent.import_paths(Path(scratch, "notes"), as_owner=True)
            else:
                agent.import_paths(write_lines(Path(scratch, "episodes.jsonl"), records))
        alone = None
        for count in (1, 4, 8):
            home = shutil.copytree(original, Path(scratch, str(count)))
            elapsed, calls, results = timed(
                list_all if arguments.list else distill, home, count, arguments.model_seconds, now
            )
            alone = alone or (elapsed, results)
            print(
                f"{count} worker(s): {elapsed:.1f} s, {alone[0] / elapsed:.2f} times; {calls} calls, "
                f"identical: {results == alone[1]}",
                flush=True,
            )


if __name__ == "__main__":
    main()
