"""How often the rules are sure of a verification challenge, and how often they are right."""

import argparse
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

from stillhouse_moltbook.puzzle import read_puzzle


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("challenges", type=Path, help="JSON lines, each with challenge_text and answer")
    records = [json.loads(line) for line in parser.parse_args().challenges.read_text().splitlines() if line.strip()]
    if not records:
        parser.error("The file holds no challenges.")
    counts = Counter()
    for record in records:
        if solution := read_puzzle(record["challenge_text"]):
            counts[solution.sure, Decimal(solution.answer) == Decimal(str(record["answer"]))] += 1
    sure, unsure = (counts[sure, True] + counts[sure, False] for sure in (True, False))
    print(f"Sure of {sure:,} of {len(records):,} ({sure / len(records):.1%}), and wrong in {counts[True, False]:,}")
    print(f"Unsure of {unsure:,}, and right in {counts[False, True]:,}; no guess at {len(records) - sure - unsure:,}")


if __name__ == "__main__":
    main()
