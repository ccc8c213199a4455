"""The time to an answer's first checked sentence, and to its end, on the reference model.

It uses only the public Python interface. To time a release, put that checkout's `core` on PYTHONPATH, and give --whole.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on
from deploy import small_models
from stillhouse import Agent

QUESTIONS = 16


def timed(agent, question, is_streamed):
    """The seconds to the first words that are shown, and to the last."""
    heard = []
    options = {"on_words": lambda _: heard.append(time.perf_counter())} if is_streamed else {}
    started = time.perf_counter()
    agent.ask(question, **options)
    ended = time.perf_counter()
    return min(heard, default=ended) - started, ended - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="in the form that benchmarks.questions reads")
    parser.add_argument("--whole", action="store_true", help="do not stream")
    add_server_option(parser)
    arguments = parser.parse_args()
    data = json.loads(arguments.file.read_text())
    questions = [item["question"] for item in data["questions"] if item["evidence"]][-QUESTIONS:]
    with tempfile.TemporaryDirectory() as scratch:
        home, notes = Path(scratch, "home"), Path(scratch, "notes")
        notes.mkdir()
        for name, text in data["notes"].items():
            (notes / name).write_text(text)
        with (
            home_on(small_models.REFERENCE, home, arguments.llama_server) as environment,
            Agent.open(home, environment=environment) as agent,
        ):
            agent.import_paths(notes, as_owner=True)
            agent.reindex()
            times = [timed(agent, question, not arguments.whole) for question in questions]
    first, whole = map(statistics.median, zip(*times, strict=True))
    print(f"At the median, the first words come after {first:.1f} s, and the whole answer after {whole:.1f} s.")


if __name__ == "__main__":
    main()
