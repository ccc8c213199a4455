"""How much of the evidence in two memory benchmarks the reader of messages keeps as stated. It needs no model."""

import argparse
import hashlib
import json
from pathlib import Path

from stillhouse.text.speech import read_message


def is_held_out(name):
    return hashlib.sha1(name.encode(), usedforsecurity=False).digest()[0] % 2 == 0


def answers_kept(data):
    turns = {it["id"]: it["turns"] for it in data["conversations"] if is_held_out(it["id"])}
    for question in data["questions"]:
        answer = str(question["answer"]).lower().strip(". ")
        for turn in (turn for name in question["evidence"] for turn in turns.get(name, ())):
            if turn["role"] == "user" and answer in turn["content"].lower():
                yield answer in read_message(turn["content"]).stated.lower()


def evidence_in(conversations):
    for conversation in (it for it in conversations if is_held_out(it["id"])):
        cited = {name for question in conversation["questions"] for name in question["evidence"]}
        yield from (turn["text"].partition(": ")[2] for turn in conversation["turns"] if turn["id"] in cited)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("longmemeval", type=Path)
    parser.add_argument("locomo", type=Path)
    arguments = parser.parse_args()
    kept = list(answers_kept(json.loads(arguments.longmemeval.read_text())))
    print(f"LongMemEval: {sum(kept)} of {len(kept)} turns still hold their answer")
    turns = list(evidence_in(json.loads(arguments.locomo.read_text())))
    stated = [read_message(turn).stated for turn in turns]
    share = sum(map(len, stated)) / sum(map(len, turns))
    print(f"LoCoMo: {sum(map(bool, stated))} of {len(turns)} turns keep a statement, and {share:.0%} of the characters")


if __name__ == "__main__":
    main()
