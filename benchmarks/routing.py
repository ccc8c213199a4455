"""How often the right skill is chosen, and how often none is where none suits. It needs only the embedder.

One home holds the packaged characters' skills. A stand-in gives the answers, which are not looked at.
"""

import argparse
import re
import tempfile
import tomllib
from contextlib import closing
from pathlib import Path

from deploy import local_ollama, small_models
from stand_ins.scripted_openai import ScriptedOpenAI
from stillhouse import Agent

MESSAGES = Path(__file__).with_name("messages")
CHARACTERS = Path(__file__).parents[1] / "prompts/characters"


def choices(folder, environment, settings, messages, *, with_examples):
    home = Agent.init(folder, template="tabula-rasa", environment=environment)
    (home / "stillhouse.toml").write_text(settings)
    for file in CHARACTERS.glob("*/skills/*/SKILL.md"):
        if file.parent.name in messages:
            text = file.read_text()
            (home / "skills" / file.parent.name).mkdir(parents=True)
            bare = re.sub(r"examples:\n(  - .*\n)+", "", text)
            (home / "skills" / file.parent.name / file.name).write_text(text if with_examples else bare)
    with Agent.open(home, environment=environment) as agent:
        return [(skill, agent.ask(text).skills) for skill, texts in messages.items() for text in texts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=("tuning", "held-out"), default="held-out")
    messages = tomllib.loads((MESSAGES / f"{parser.parse_args().part}.toml").read_text())
    with local_ollama.serving() as url, closing(ScriptedOpenAI()) as chat, tempfile.TemporaryDirectory() as scratch:
        small_models.ensure(url, small_models.EMBEDDER)
        environment = {
            "OLLAMA_BASE_URL": url,
            "OLLAMA_MODEL": "local-chat",
            "OLLAMA_EMBEDDING_MODEL": small_models.EMBEDDER.name,
        }
        settings = f'[model]\nbackend = "openai"\nopenai_url = "{chat.url}/v1"\n[chat]\nepisodes = 0\n'
        for title, with_examples in (("With examples", True), ("Descriptions alone", False)):
            found = choices(Path(scratch) / title, environment, settings, messages, with_examples=with_examples)
            suited = [(skill, chosen) for skill, chosen in found if skill != "none"]
            others = [chosen for skill, chosen in found if skill == "none"]
            right = sum(skill in chosen for skill, chosen in suited)
            first = sum(chosen[:1] == [skill] for skill, chosen in suited)
            print(
                f"{title}: of {len(suited)}, the right skill is chosen for {right} and first for {first}; "
                f"of {len(others)} that need none, none is chosen for {others.count([])}."
            )


if __name__ == "__main__":
    main()
