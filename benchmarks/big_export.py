"""Imports generated ChatGPT exports of two sizes, and archives beyond the limits, each in a process of its own."""

import argparse
import json
import random
import resource
import tempfile
import time
import zipfile
from pathlib import Path

from benchmarks.search_speed import alone
from stand_ins.exports import NOON, chatgpt_chat
from stand_ins.samples import prose
from stillhouse import Agent, StillhouseError
from stillhouse.importing import ImportReport

MEMORY_CAP = 1_000_000_000


def write_export(path, megabytes):
    """As in a real one, most of its bytes are tools' results and each message's metadata."""
    rng, pool = random.Random(0), prose(200_000)

    def text(length):
        start = rng.randrange(len(pool) - length)
        return pool[start : start + length]

    more = {"metadata": {"citations": [{"snippet": text(200)} for _ in range(4)]}, "status": "finished_successfully"}
    written = 0
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("conversations.json", "w", force_zip64=True) as file,
    ):
        while written < megabytes * 1e6:
            sizes = (("user", 200), ("tool", 3000), ("assistant", 1200)) * 5
            chat = chatgpt_chat(*((role, text(size), more) for role, size in sizes), at=NOON - written // 10)
            written += file.write((("," if written else "[") + json.dumps(chat)).encode())
        file.write(b"]")


def write_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.md", "w") as file:
        for _ in range(500):
            file.write(bytes(1_000_000))


def write_crowd(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(400_000):
            archive.writestr(f"{number}.md", "")


def measure(title, path):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    with Agent.open(Agent.init(path.with_suffix(""), environment={}), environment={}) as agent:
        started = time.perf_counter()
        try:
            # Too many excerpts are left for the import to embed any, so no model server is asked.
            result = agent.import_paths(path, as_owner=True)
        except StillhouseError:
            result = None
    outcome = f"{result.episodes:,} episodes" if isinstance(result, ImportReport) else "refused"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(f"{title}: {outcome} in {time.perf_counter() - started:.1f} s, peak {peak:.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500, choices=range(100, 4001, 100), metavar="N")
    largest = parser.parse_args().megabytes
    inputs = {f"An export of {size} MB": (write_export, size) for size in (largest // 10, largest)}
    inputs |= {"500 MB of zeros": (write_bomb,), "400,000 members": (write_crowd,)}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (title, (write, *arguments)) in enumerate(inputs.items()):
            path = Path(scratch) / f"{number}.zip"
            alone(write, path, *arguments)
            alone(measure, title, path)


if __name__ == "__main__":
    main()
