"""Whether "list all" finds the notes that match among many, on the reference model. The notes are invented.

Some that match lack the question's words, and some that have its words do not match. A model wrote and labelled them.
"""

import argparse
import random
import re
import tempfile
import time
import tomllib
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on
from deploy import small_models
from stillhouse import Agent

SUBJECTS = tomllib.loads(Path(__file__).with_name("listing.toml").read_text())
MATCHING_SHARE = 0.175


def write_notes(folder, subject, count):
    """Returns the numbers of those that match."""
    rng = random.Random(0)
    matching = set(rng.sample(range(count), round(count * MATCHING_SHARE)))
    folder.mkdir()
    for number in range(count):
        pool = subject["matching" if number in matching else "others"]
        lines = [subject["opening"].format(number + 100), pool[number % len(pool)], rng.choice(subject["endings"])]
        (folder / f"note-{number}.md").write_text(" ".join(lines))
    return matching


def listed_in(answer):
    return {int(number) for number in re.findall(r"note-(\d+)\.md", answer)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=SUBJECTS, default="held-out")
    parser.add_argument("--notes", type=int, default=200)
    add_server_option(parser)
    arguments = parser.parse_args()
    subject = SUBJECTS[arguments.part]
    with tempfile.TemporaryDirectory() as scratch:
        home, notes = Path(scratch, "home"), Path(scratch, "notes")
        matching = write_notes(notes, subject, arguments.notes)
        with (
            home_on(small_models.REFERENCE, home, arguments.llama_server) as environment,
            Agent.open(home, environment=environment) as agent,
        ):
            agent.import_paths(notes, as_owner=True)
            started = time.perf_counter()
            answer = agent.ask(subject["question"])
        found = listed_in(answer.answer)
        for number in sorted(found ^ matching):
            print("Missed:" if number in matching else "Added:", (notes / f"note-{number}.md").read_text())
    print(
        f"{answer.read.remark} It found {len(found & matching)} of {len(matching)}, and added {len(found - matching)}, "
        f"in {time.perf_counter() - started:.0f} s."
    )


if __name__ == "__main__":
    main()
