"""How many supported answers pass the check, and how many others. The file lists `note`, `answer` and `supported`."""

import argparse
import json
import statistics
import time
from pathlib import Path

from benchmarks.questions import TUNING_SHARE
from stillhouse.backends.checker import verdict_on
from stillhouse.backends.finder import found_in
from stillhouse.checking import BAR, Ground, Screen, Support


def passes(item):
    """Every sentence of it has to."""
    screen = Screen(Support("", [Ground(item["note"], id="note#0")], verdict_on, found_in, BAR), is_strict=True)
    findings = screen(item["answer"]).findings
    return not findings.withheld and {it.status for it in findings.sentences} == {"supported"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out", help="40%%, or the rest")
    arguments = parser.parse_args()
    items = json.loads(arguments.file.read_text())
    border = int(len(items) * TUNING_SHARE)
    marks = {True: [], False: []}
    seconds = []
    for item in items[:border] if arguments.part == "tuning" else items[border:]:
        started = time.perf_counter()
        marks[item["supported"]].append(passes(item))
        seconds.append(time.perf_counter() - started)
    for title, passed in zip(("Supported", "Others"), marks.values(), strict=True):
        print(f"{title}: {sum(passed)} of {len(passed)} pass, {statistics.mean(passed):.0%}.")
    print(f"An answer takes {statistics.median(seconds):.2f} s at the median.")


if __name__ == "__main__":
    main()
