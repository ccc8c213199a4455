"""The reference model's answers to LongMemEval's questions with short answers, marked by code. It resumes.

Each way of remembering gets the same conversations, model and character. Chroma is no dependency: install it first.
"""

import argparse
import json
import os
import subprocess
import sys
from datetime import datetime
from functools import cache
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on, remembered
from benchmarks.recall import PlainChunks, chunks_of, home_with, records_of
from deploy import small_models
from stand_ins.samples import write_lines
from stillhouse.chat import Scene, compose, prepare
from stillhouse.llm.chat import Chat
from stillhouse.memory import Reader
from stillhouse.recall import OWNERS_LABEL, Evidence, Query
from stillhouse.text.words import words

MOST_WORDS = 5
NUMBERS = dict(zip(words("one two three four five six seven eight nine ten"), map(str, range(1, 11)), strict=True))


def is_right(answer, expected):
    """It holds every word of the expected answer, but for articles."""

    def telling(text):
        return {
            NUMBERS.get(word, word).removesuffix("s") for word in words(str(text)) if word not in ("a", "an", "the")
        }

    return telling(expected) <= telling(answer)


def ways(workspace, talks):
    """Nothing is stored, so that no question sees an earlier one."""
    persona, task, recall = prepare(workspace, workspace.settings.chat, Reader.OWNER)

    def scene_for(item):
        workspace.clock = lambda: datetime.fromisoformat(item["date"])
        scene = Scene.of(persona, item["question"], recall.gather(Query(item["question"]), ["excerpt"]))
        return scene.model_copy(update={"today": workspace.clock().date()})

    def answer(scene):
        return compose(scene, Chat(workspace.server, task.seeded(scene.situation))).text

    @cache
    def index():
        dates = {talk["id"]: datetime.fromisoformat(talk["date"]) for talk in talks}
        chunks = [((dates[name], text), text) for name, text in chunks_of(talks)]
        return PlainChunks("answers", workspace.stored_embedder(), chunks)

    def from_chunks(item):
        excerpts = [
            Evidence(kind="excerpt", id=text, label=f"{OWNERS_LABEL}, {at.date()}", text=text, at=at, is_owners=True)
            for at, text in sorted(index().best(item["question"], 8))
        ]
        return answer(scene_for(item).with_evidence(excerpts))

    return {"ours": lambda item: answer(scene_for(item)), "plain chunks": from_chunks}


def by_release(checkout, folder, records, environment, settings):
    """Through its own commands. It is not distilled, which would take this model most of a day."""
    variables = os.environ | environment | {"PYTHONPATH": f"{checkout}/core:{checkout}/services"}

    def run(*arguments):
        command = [sys.executable, "-m", "stillhouse_cli", *arguments, "--home", folder]
        return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout

    run("init")
    (folder / "stillhouse.toml").write_text(f"{settings}[chat]\nepisodes = 0\n")
    run("import", write_lines(folder / "input.jsonl", records), "--as-owner")
    return lambda item: json.loads(run("ask", item["question"], "--json"))["answer"]


def marks(answer, questions, path):
    by_id = {item["id"]: item for item in questions}
    answers = remembered(path, by_id, lambda name: answer(by_id[name]))
    return [is_right(given, item["answer"]) for given, item in zip(answers, questions, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("longmemeval", type=Path)
    parser.add_argument("folder", type=Path, help="for the homes and the answers")
    parser.add_argument("--release", type=Path, help="a checkout of the release to compare with")
    parser.add_argument("--all", action="store_true", help="also ask the questions that the ranking was tuned on")
    add_server_option(parser)
    arguments = parser.parse_args()
    data = json.loads(arguments.longmemeval.read_text())
    talks, folder = data["conversations"], arguments.folder
    asked = data["questions"] if arguments.all else data["questions"][1::2]
    questions = [item for item in asked if len(str(item["answer"]).split()) <= MOST_WORDS]
    home = folder / "longmemeval"
    with (
        home_on(small_models.REFERENCE, home, arguments.llama_server) as environment,
        home_with(home, records_of(talks), environment) as agent,
    ):
        found = ways(agent._workspace, talks)
        if arguments.release:
            settings = (home / "stillhouse.toml").read_text()
            found["release"] = by_release(arguments.release, folder / "old", records_of(talks), environment, settings)
        for name, answer in found.items():
            print(f"{name}: {sum(marks(answer, questions, folder / f'{name}.jsonl'))} of {len(questions)}", flush=True)


if __name__ == "__main__":
    main()
