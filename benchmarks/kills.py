"""`kill -9` at seeded points of import, distill, approve and publish, and what is left after each."""

import argparse
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from stand_ins.kill_trials import WORK
from stand_ins.killable_commands import Children
from stand_ins.scripted_ollama import ScriptedOllama


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="for each kind of work")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=WORK)
    arguments, totals = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as scratch, closing(Children()) as children:
        for name in [arguments.only] if arguments.only else WORK:
            with closing(ScriptedOllama()) as ollama:
                started, outcomes = time.monotonic(), Counter()
                work = WORK[name](Path(scratch, name), children, ollama)
                for point in work.seeded_points(arguments.seed)[: arguments.kills]:
                    try:
                        outcomes[work.kill(point) or "missed"] += 1
                    except AssertionError as failure:
                        outcomes["failed"] += 1
                        print(f"{name}, {point[0]} {point[1]}: {failure}", flush=True)
            seconds = time.monotonic() - started
            print(f"{name}: {outcomes.total()} of {len(work.points)} points, {dict(outcomes)}, {seconds:.0f} s")
            totals += outcomes
    print(f"{totals.total() - totals['missed']} kills landed, and {totals['failed']} failed a check.")
    sys.exit(bool(totals["failed"] or totals["missed"]))


if __name__ == "__main__":
    main()
