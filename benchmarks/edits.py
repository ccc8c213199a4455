"""What it costs to add one line to a followed journal, again and again. The model is a stand-in that only counts."""

import argparse
import random
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from stand_ins.scripted_ollama import ScriptedOllama
from stillhouse import Agent
from stillhouse.hosting import Host
from stillhouse.hosting.runner import Runner
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now

WORDS = "mill weir flour sack wheel sluice heron order oven rye stone belt gear invoice miller rain barley cart".split()  # noqa: SIM905
NOMIC_DIMENSIONS = 768


def sentence(chance):
    return f"{' '.join(chance.choices(WORDS, k=chance.randint(6, 16))).capitalize()} {chance.randrange(1000)}."


def journal(chance):
    lines = ["# Journal"]
    while sum(map(len, lines)) < 100_000:
        lines += ["", f"## Day {len(lines)}", "", *(f"- {sentence(chance)}" for _ in range(chance.randint(2, 8)))]
    return lines


def size_of(agent, home):
    agent._workspace.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return sum(path.stat().st_size for path in home.rglob("*") if path.is_file())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--at", choices=("end", "top", "random"), default="end", help="Where each line goes.")
    arguments = parser.parse_args()
    chance = random.Random(1)
    lines = journal(chance)
    with tempfile.TemporaryDirectory() as folder, closing(ScriptedOllama()) as ollama:
        ollama.dimensions = NOMIC_DIMENSIONS
        environment = {"OLLAMA_BASE_URL": ollama.url}
        home = Agent.init(Path(folder) / "home", environment={})
        runner = Runner(Host(Home.locate(home, {}), environment, print, utc_now))
        (home / "notes").mkdir(exist_ok=True)

        def save():
            (home / "notes/journal.md").write_text("\n".join(lines) + "\n")
            started = time.perf_counter()
            runner.follow_notes()
            runner.embed_excerpts()
            return time.perf_counter() - started

        def embedded():
            return sum(text.count("journal\n") > 0 for text in ollama.embedded)

        with Agent.open(home, environment=environment) as agent:
            save()
            agent.distill()
            first, calls, size = embedded(), len(ollama.chats), size_of(agent, home)
            seconds = []
            for _ in range(arguments.edits):
                places = {"end": len(lines), "top": 4, "random": chance.randrange(4, len(lines))}
                lines.insert(places[arguments.at], f"- {sentence(chance)}")
                seconds.append(save())
            grown = size_of(agent, home) - size
            agent.distill()
            print(f"At first: {first} excerpts embedded, and {calls} calls to distill it.")
            print(f"{arguments.edits} edits: {embedded() - first} more embedded ({embedded()} in all).")
            print(f"The home grew by {grown / 1e6:.2f} MB. An edit took {statistics.median(seconds) * 1000:.0f} ms.")
            print(f"Distilling them all took {len(ollama.chats) - calls} calls.")


if __name__ == "__main__":
    main()
