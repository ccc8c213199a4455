"""Search time and memory at 768 dimensions, beside a bare NumPy scan. The text is real; the vectors are random."""

import argparse
import json
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np

from stillhouse import Agent
from stillhouse.importing.files import on_disk
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer, Terms
from stillhouse.llm.embedding import Space
from stillhouse.memory import Reader
from stillhouse.memory.patterns import fingerprint
from stillhouse.progress import no_progress
from stillhouse.recall import rank
from stillhouse.text.hazards import hazard_in

DIMENSIONS = 768
QUERIES = 200


def unit_vectors(count, seed):
    vectors = np.random.default_rng(seed).standard_normal((count, DIMENSIONS), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def build(home, knowledge, size):
    """Each pattern joins the first half of one real pattern to the second half of another."""
    rng, real = random.Random(0), [row["pattern"].split() for row in json.loads(knowledge.read_text())]
    rows = {}
    while len(rows) < size:
        first, second = rng.sample(real, 2)
        text = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        if not hazard_in(text, outside=True):
            rows[fingerprint(text)] = text
    space = Space(
        model="random",
        digest="",
        dimensions=DIMENSIONS,
        document_prefix="",
        query_prefix="",
        chunk_characters=1,
        baseline=0,
    )
    with Agent.open(Agent.init(home, environment={}), environment={}) as agent:
        workspace = agent._workspace  # Below the public interface, so that no embedder is needed.
        (home / "rows.json").write_text(json.dumps(list(rows.values())))
        with workspace.writing("benchmark"):
            Importer(workspace.memory, home, workspace.clock, Terms(), ()).run([Input.of(on_disk(home / "rows.json"))])
            table = workspace.memory.vectors
            table.activate(table.draft(space))
            with workspace.database.transaction():
                for number, vector in zip(table.lacking(), unit_vectors(size, 0), strict=False):
                    table.put(number, vector)


def median_ms(action, arguments):
    seconds = []
    for argument in arguments:
        started = time.perf_counter()
        action(*argument)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds) * 1000


def measure(home, posts):
    """Runs in a process of its own, so that the time to open and the peak memory are its alone."""
    vectors, started = unit_vectors(QUERIES, 1), time.perf_counter()
    with Agent.open(home, environment={}) as agent:
        memory, now = agent._workspace.memory, agent._workspace.clock()

        def hybrid(query, vector):
            with memory.database.transaction(read_only=True):
                return rank(memory, Reader.OWNER, query, vector, 10, now)

        hybrid("first search", vectors[0])
        opening = time.perf_counter() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        real = [json.loads(line) for line in posts.read_text().splitlines()]
        queries = {
            "questions": [post["title"] for post in real if post["title"].endswith("?")],
            "whole posts": [post["content"] for post in real if len(post["content"] or "") > 500],
        }
        print(f"{agent.status().patterns:,} patterns: open and first search {opening:.2f} s, peak {peak:.0f} MB")
        for name, texts in queries.items():
            chosen = random.Random(0).sample(texts, min(QUERIES, len(texts)))
            print(
                f"  {name:<16}{median_ms(hybrid, zip(chosen, vectors, strict=False)):6.1f} ms  ({len(chosen)} queries)"
            )
        matrix = unit_vectors(agent.status().patterns, 0)
        bare = median_ms(lambda vector: np.argpartition(-(matrix @ vector), 50)[:50], zip(vectors))
        print(f"  {'bare NumPy scan':<16}{bare:6.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("knowledge", type=Path, help="a knowledge.json, for the patterns' text")
    parser.add_argument("posts", type=Path, help="JSON Lines with title and content, for the queries")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder in which the homes are kept for the next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for size in arguments.sizes:
            home = Path(arguments.keep or scratch, str(size))
            if not home.exists():
                alone(build, home, arguments.knowledge, size)
            alone(measure, home, arguments.posts)


def give_vectors(memory):
    """Random ones, to the excerpts."""
    seeds = count()
    space = memory.vectors.active().number
    memory.excerpt_vectors.fill(space, lambda texts: list(unit_vectors(len(texts), next(seeds))), no_progress)


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(function, *arguments).result()


if __name__ == "__main__":
    main()
