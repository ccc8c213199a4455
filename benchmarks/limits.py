"""How quickly the command starts, and what an import costs below and beyond its limits, under a cap on memory."""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from stand_ins.samples import prose
from stillhouse import Agent

COMMAND = Path(sys.executable).with_name("stillhouse")
CAP_BYTES = 512 * 2**20
RECORDS = 100_000


def timed(*arguments):
    """Seconds, peak megabytes, and the first line of its report."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))

    started = time.perf_counter()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "preexec_fn": cap}
    with subprocess.Popen([COMMAND, *arguments], **options) as process:
        said = process.stdout.read().splitlines()
        usage = os.wait4(process.pid, 0)[2]
    return (
        time.perf_counter() - started,
        usage.ru_maxrss / 1024,
        next(line for line in said if not line.startswith("Reading")),
    )


def inputs(folder):
    text, numbers = prose(2000), range(RECORDS)
    written = {
        "200 MB of JSON Lines": ("a.jsonl", (f'{{"text": "a{n}. {text}"}}\n' for n in numbers)),
        "200 MB in one JSON array": ("b.json", chain("[", (f'{{"text": "b{n}. {text}"}},' for n in numbers), "]")),
        "200 MB of CSV": ("c.csv", chain(["text,author\n"], (f"c{n}. {text},wren\n" for n in numbers))),
        "A table of 200,000 rows": (
            "t.csv",
            chain(["Lot,Malt,Sacks,Price\n"], (f"{n},Amber {n},{n % 97},{n}.50\n" for n in range(200_000))),
        ),
        "One line of 1 GB": ("d.jsonl", ("x" * 10**6 for _ in range(1000))),
        "JSON nested 10,000,000 deep": ("e.json", ["[" * 10**7]),
    }
    for title, (name, parts) in written.items():
        with (folder / name).open("w") as file:
            file.writelines(parts)
        yield title, folder / name
    with (folder / "f.jsonl").open("wb") as file:
        file.truncate(5 * 10**9)
    yield "A file of 5 GB", folder / "f.jsonl"


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    starts = [timed("--help")[0] for _ in range(20)]
    print(f"--help: median {statistics.median(starts):.3f} s, slowest of 20 {max(starts):.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        home = Agent.init(Path(scratch, "home"), environment={})
        for title, path in inputs(Path(scratch)):
            seconds, megabytes, said = timed("import", path, "--home", home)
            print(f"{title}: {seconds:.1f} s, {megabytes:.0f} MB. {said.replace(scratch, '')}", flush=True)
            path.unlink()
