"""How often the right skill or case is chosen, and how often none is where none suits. It needs only the embedder.

One home holds the packaged characters' skills. A stand-in gives the answers, which are not looked at.
"""

import argparse
import json
import re
import tempfile
import tomllib
from contextlib import ExitStack, closing
from pathlib import Path

import tomlkit

from benchmarks import embedders
from deploy import local_ollama
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse import Agent, chat
from stillhouse.progress import no_progress

MESSAGES = Path(__file__).with_name("messages")
CHARACTERS = Path(__file__).parents[1] / "prompts/characters"


def asked(agent, text):
    """Nothing is stored, so no message sees another."""
    return chat.ask(agent._workspace, chat.Question(text, is_stored=False), None, None, no_progress)


def choices(folder, settings, messages, *, with_examples):
    home = Agent.init(folder, template="tabula-rasa", environment={})
    (home / "stillhouse.toml").write_text(settings)
    for file in CHARACTERS.glob("*/skills/*/SKILL.md"):
        if file.parent.name in messages:
            text = file.read_text()
            (home / "skills" / file.parent.name).mkdir(parents=True)
            bare = re.sub(r"examples:\n(  - .*\n)+", "", text)
            (home / "skills" / file.parent.name / file.name).write_text(text if with_examples else bare)
    with Agent.open(home, environment={}) as agent:
        return [(skill, asked(agent, text).skills) for skill, texts in messages.items() for text in texts]


def mark_cases(folder, settings, data, part, unrelated):
    """`data` has `teach` and `test`, which list objects of `text` and `label`. The last 96 tests are held out."""
    home = Agent.init(folder, template="tabula-rasa", environment={})
    (home / "stillhouse.toml").write_text(settings)
    tests = data["test"][-96:] if part == "held-out" else data["test"][:-96]
    with Agent.open(home, environment={}) as agent:
        agent.add_cases([(item["text"], item["label"]) for item in data["teach"]])
        labels = {case.id: case.wanted for case in agent.cases(limit=len(data["teach"]))}
        right = sum([labels[case] for case in asked(agent, it["text"]).cases[:1]] == [it["label"]] for it in tests)
        shown = sum(bool(asked(agent, text).cases) for text in unrelated)
    print(
        f"Cases: the first has the right label for {right} of {len(tests)}; {shown} of {len(unrelated)} others get one."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    parser.add_argument("--embedder", choices=embedders.NAMES, default="minilm")
    parser.add_argument("--cases", type=Path, help="labelled messages, to be taught as cases")
    parser.add_argument("--descriptions-alone", action="store_true", help="without the skills' examples")
    arguments = parser.parse_args()
    messages = tomllib.loads((MESSAGES / f"{arguments.part}.toml").read_text())
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        url = stack.enter_context(local_ollama.serving())
        stand_in = stack.enter_context(closing(ScriptedOpenAI()))
        model = stack.enter_context(embedders.embedder(arguments.embedder, url))
        model |= {"base_url": url, "backend": "openai", "openai_url": f"{stand_in.url}/v1", "chat": "local-chat"}
        settings = tomlkit.dumps({"model": model})
        if arguments.cases:
            data = json.loads(arguments.cases.read_text())
            mark_cases(Path(scratch, "cases"), settings, data, arguments.part, messages["none"])
        found = choices(Path(scratch, "skills"), settings, messages, with_examples=not arguments.descriptions_alone)
    suited = [(skill, chosen) for skill, chosen in found if skill != "none"]
    others = [chosen for skill, chosen in found if skill == "none"]
    right = sum(skill in chosen for skill, chosen in suited)
    first = sum(chosen[:1] == [skill] for skill, chosen in suited)
    print(
        f"Skills: of {len(suited)}, the right one is chosen for {right} and first for {first}; "
        f"of {len(others)} that need none, none is chosen for {others.count([])}."
    )


if __name__ == "__main__":
    main()
