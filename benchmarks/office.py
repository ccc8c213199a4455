"""Questions about an invented office's notes, seconds after their import, on the reference model. It resumes."""

import argparse
import re
import tomllib
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on, remembered
from deploy import small_models
from stillhouse import Agent
from stillhouse.text.sentences import sentences

OFFICES = Path(__file__).with_name("offices")
# Worded on the tuning office's answers.
_DECLINING = re.compile(
    r"(?:\bno|\bnot|n't|cannot)\b.{0,50}\b(?:notes?|information|record|data|mention|specif|state|provide|include)", re.I
)


def answers_to(questions, agent, path):
    def answer(question):
        return agent.ask(question).model_dump(mode="json", include={"answer", "sources", "unsupported"})

    for question, reply in zip(questions, remembered(path, questions, answer), strict=True):
        print(question, reply["answer"], [it["origin"] for it in reply["sources"]], reply["unsupported"], flush=True)
        yield question, reply


def is_right(case, reply):
    is_cited = case["note"] in [source["file"] for source in reply["sources"]]
    return is_cited and any(words.lower() in reply["answer"].lower() for words in case["any_of"])


def is_declined(reply):
    return bool(_DECLINING.search(sentences(reply["answer"])[0]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the home and the answers")
    parser.add_argument("--part", choices=("tuning", "law", "theatre"), default="theatre")
    add_server_option(parser)
    arguments = parser.parse_args()
    office = tomllib.loads((OFFICES / f"{arguments.part}.toml").read_text())
    folder = arguments.folder / arguments.part
    (folder / "notes").mkdir(parents=True, exist_ok=True)
    for name, text in office["notes"].items():
        (folder / "notes" / name).write_text(text)
    answered, unanswered = office["questions"].values()
    mixed = [question for case, other in zip(answered, unanswered, strict=True) for question in (case["ask"], other)]
    with home_on(small_models.REFERENCE, folder / "home", arguments.llama_server) as environment:
        with (folder / "home/stillhouse.toml").open("a") as settings:
            settings.write("[chat]\nepisodes = 0\n")  # Or each prompt would hold the last eight questions.
        with Agent.open(folder / "home", environment=environment) as agent:
            agent.import_paths(folder / "notes", as_owner=True)
            replies = dict(answers_to(mixed, agent, folder / "answers.jsonl"))
    right = sum(is_right(case, replies[case["ask"]]) for case in answered)
    others = [replies[question] for question in unanswered]
    marked = sum(not reply["sources"] for reply in others)
    either = sum(is_declined(reply) or not reply["sources"] for reply in others)
    print(f"Right and rightly cited: {right} of {len(answered)}.")
    print(f"Declined or without a source: {either} of {len(others)}. Without a source: {marked}.")


if __name__ == "__main__":
    main()
