"""How long `send_thought` takes, from the SDK's client over stdio, while the model is busy."""

import argparse
import tempfile
import time
from statistics import median, quantiles

from deploy import demo_models, local_ollama, small_models
from stand_ins.mcp_client import assistant
from stand_ins.samples import TOPICS
from stillhouse import Agent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--thoughts", type=int, default=300)
    arguments, times = parser.parse_args(), []
    with local_ollama.serving() as url, tempfile.TemporaryDirectory() as folder:
        small_models.ensure(url, small_models.CHAT, small_models.EMBEDDER)
        names = {"chat": small_models.CHAT.name, "embedding": small_models.EMBEDDER.name}
        (Agent.init(folder, environment={}) / "stillhouse.toml").write_text(demo_models.SMALL_SETTINGS.format(**names))
        with assistant(STILLHOUSE_HOME=folder, OLLAMA_BASE_URL=url) as call:
            call("start_contemplation")
            for number in range(arguments.thoughts):
                started = time.perf_counter()
                call("send_thought", thought_type="general", content=f"{number}. {TOPICS[number % len(TOPICS)]}")
                times.append((time.perf_counter() - started) * 1000)
                time.sleep(0.2)
            waiting = call("get_status")["queue_size"]
    print(f"median {median(times):.1f} ms, p95 {quantiles(times, n=20)[-1]:.1f} ms, slowest {max(times):.0f} ms")
    print(f"The model thought through {arguments.thoughts - waiting} meanwhile, and {waiting} still waited.")


if __name__ == "__main__":
    main()
