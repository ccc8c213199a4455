"""`make demo`: imports episodes into a fresh home, distills them on a real model, and has it propose a skill."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx

from deploy import local_ollama, small_models
from deploy.conda_forge import SetupFailed, say
from stillhouse import Agent, StillhouseError
from stillhouse.backends.ollama import Ollama, outdated_for
from stillhouse.errors import ModelUnavailable
from stillhouse.health.doctor import GIGABYTE, machine_memory
from stillhouse.store.records import Record
from stillhouse.store.settings import ModelSettings, load_settings
from stillhouse.text.front_matter import split_front_matter
from stillhouse.text.words import words
from stillhouse_cli.terminal import progress_bar

CHECKOUT = Path(__file__).resolve().parent.parent
SAMPLE = CHECKOUT / "deploy" / "sample-episodes.jsonl"
NEXT_STEPS = """
The agent has proposed a skill. Nothing changes until you approve it:

    export STILLHOUSE_HOME={home} PATH="$PWD/.venv/bin:$PATH"
    stillhouse approve {proposal}
    stillhouse ask {question} --show-prompt
    stillhouse rollback {proposal}

Or approve it over HTTP, with `stillhouse serve` running in another terminal:

    curl -X POST -H "Authorization: Bearer $(stillhouse token)" \\
        http://127.0.0.1:8765/api/v1/proposals/{proposal}/approve
"""
GENERAL_QUESTION = "What goes wrong, and what helps?"
SAMPLE_QUESTION = "Why is my bread dense?"
DEFAULT_MODEL_MEMORY = 12 * GIGABYTE
DEFAULT_MODEL_DISK = 8 * GIGABYTE
SMALL_MODELS_MEMORY = 3 * GIGABYTE  # 0.8 GB of weights, and 2 GB beside them.

# On a CPU the small model reads short prompts much faster.
SMALL_SETTINGS = """\
[model]
chat = "{chat}"
embedding = "{embedding}"
context_tokens = 4096

[distill]
batch_characters = 5000
least_worth = 0  # It cannot tell chatter from a lesson.

[evolve]
calls = 0  # Its verdicts are near chance, and would close good patterns.

[insight]
temperature = 0  # When it samples, it now and then writes no usable skill.

[chat]
reply_tokens = 256
episodes = 2
patterns = 3
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="go straight to the small models")
    parser.add_argument("--episodes", type=Path, help="a file or folder to use instead of the sample")
    parser.add_argument("--home", type=Path, help="a new folder to use as the home, instead of replacing .demo")
    arguments = parser.parse_args()
    local_ollama.exit_on_signals()
    try:
        with ExitStack() as stack:
            return demo(stack, arguments.home or fresh_demo_home(), small=arguments.small, episodes=arguments.episodes)
    except (SetupFailed, StillhouseError) as error:
        say(str(error))
        return 1
    except subprocess.CalledProcessError as error:
        return error.returncode
    except KeyboardInterrupt:
        return 130


def fresh_demo_home() -> Path:
    shutil.rmtree(CHECKOUT / ".demo", ignore_errors=True)
    return Path(os.path.relpath(CHECKOUT / ".demo"))


def demo(stack: ExitStack, home: Path, *, small: bool, episodes: Path | None) -> int:
    if episodes and not episodes.expanduser().exists():
        raise SetupFailed(f"EPISODES={episodes} does not exist. Check the path.")
    if home.exists():
        raise SetupFailed(f"{home} exists, and the demo would change its settings. Name a new folder.")
    # The demo has its own home and state, whatever the shell says.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STILLHOUSE_")}
    environment["STILLHOUSE_HOME"] = str(home)
    stillhouse(environment, "init")
    settings = load_settings(home / "stillhouse.toml", environment).model

    is_private = not is_running(settings)
    if is_private:
        settings = settings.model_copy(update={"base_url": stack.enter_context(local_ollama.serving())})
    server = stack.enter_context(closing(Ollama(settings)))
    environment["OLLAMA_BASE_URL"] = server.url
    say(f"Using {'a private' if is_private else 'the running'} Ollama {server.version()} at {server.url}.")

    obstacle = "SMALL=1 was given" if small else obstacle_to_models(server, settings)
    if obstacle:
        require_memory_for_small_models()
        say(f"Using the small models instead of {settings.chat}, because {obstacle}.")
        say("They show that the machinery works. Their lessons are mostly copied sentences, far below a 9B model's.")
        small_models.ensure(server.url, small_models.CHAT, small_models.EMBEDDER)
        names = {"chat": small_models.CHAT.name, "embedding": small_models.EMBEDDER.name}
        (home / "stillhouse.toml").write_text(SMALL_SETTINGS.format(**names))
        say("The starter skills are left out, since a model this small copies a skill that it is shown.")
        shutil.rmtree(home / "skills")
        for name in ("OLLAMA_MODEL", "OLLAMA_EMBEDDING_MODEL"):
            environment.pop(name, None)

    stillhouse(environment, "import", str(episodes or SAMPLE))
    distilled = stillhouse(environment, "distill", check=False)  # What a partly failed run learned is still shown.
    stillhouse(environment, "search", GENERAL_QUESTION)
    if not episodes:
        stillhouse(environment, "search", SAMPLE_QUESTION, "--limit", "1")
    grown = stillhouse(environment, "insight", check=False)
    with Agent.open(home, environment=environment) as agent:
        proposal = next((agent.proposal(waiting.id) for waiting in agent.proposals()), None)
    if proposal:
        stillhouse(environment, "show", proposal.id)
    stillhouse(environment, "status")

    say(f"\nThe home stays in {home}. Try: .venv/bin/stillhouse search WORDS --home {home}")
    if proposal:
        question = shlex.quote(question_for(proposal.content or ""))
        print(NEXT_STEPS.format(home=shlex.quote(str(home)), proposal=proposal.id, question=question), flush=True)
    else:
        say("No skill was proposed. The output of `stillhouse insight`, above, says why.")
    offer_console(environment)
    if is_private:
        say("The private Ollama stops now. `make ollama` starts it again, for `ask` and for search by meaning.")
    return distilled or grown


def offer_console(environment: dict[str, str]) -> None:
    home = shlex.quote(environment["STILLHOUSE_HOME"])
    say(f"The console shows all this in a browser: .venv/bin/stillhouse console --home {home}")
    if sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(EOFError, KeyboardInterrupt):  # Ctrl-C is how the console is left.
            if input("Start it now? [Y/n] ").strip().lower() in ("", "y", "yes"):
                stillhouse(environment, "console", "--port", "0", check=False)


def question_for(skill: str) -> str:
    """One for which this skill is chosen. A model wrote the trigger, so only its plain words are kept."""
    trigger = " ".join(words(str(split_front_matter(skill)[0]["description"])))
    return f"What do you do when {trigger.removeprefix('use when ')}?"


def is_running(settings: ModelSettings) -> bool:
    with closing(Ollama(settings.model_copy(update={"retries": 0}))) as server:
        try:
            server.version()
        except ModelUnavailable:
            return False
    return True


def obstacle_to_models(server: Ollama, settings: ModelSettings) -> str | None:
    """Get the configured models ready, or say why that cannot be done."""
    is_default = settings.chat == ModelSettings().chat
    version = server.version()
    if outdated_for(settings.chat, version):
        return f"Ollama {version} is too old to hold it to a schema (install a current one from ollama.com)"
    if is_default and machine_memory() < DEFAULT_MODEL_MEMORY:
        return f"this machine has less than {DEFAULT_MODEL_MEMORY // GIGABYTE} GB of memory"
    for model in (settings.embedding, settings.chat):
        try:
            server.describe(model)
        except ModelUnavailable:
            if is_default and shutil.disk_usage(CHECKOUT).free < DEFAULT_MODEL_DISK:
                return f"less than {DEFAULT_MODEL_DISK // GIGABYTE} GB of disk is free"
            failure = pull(server.url, model)
            if failure:
                return f"{model} could not be downloaded ({failure})"
    return None


def require_memory_for_small_models() -> None:
    memory = machine_memory()
    if memory < SMALL_MODELS_MEMORY:
        raise SetupFailed(
            f"This machine has {memory / GIGABYTE:.1f} GB of memory. Even the small models need "
            f"{SMALL_MODELS_MEMORY // GIGABYTE} GB, and {ModelSettings().chat} needs "
            f"{DEFAULT_MODEL_MEMORY // GIGABYTE} GB. Run the demo on a machine with more."
        )


class PullUpdate(Record):
    status: str = ""
    error: str | None = None
    total: int = 0
    completed: int = 0


def pull(url: str, model: str) -> str | None:
    """Have Ollama download a model. Return the reason if it cannot."""
    try:
        with (
            httpx.stream("POST", f"{url}/api/pull", json={"model": model}, timeout=120, trust_env=False) as response,
            progress_bar() as progress,
        ):
            for update in map(PullUpdate.model_validate_json, response.iter_lines()):
                if update.error or update.status == "success":
                    return update.error
                if update.completed >= 10**6:
                    progress(f"Downloading {model} (MB)", update.completed // 10**6, update.total // 10**6)
    except (httpx.HTTPError, ValueError) as error:
        return str(error)
    return "the download ended early"


def stillhouse(environment: dict[str, str], *arguments: str, check: bool = True) -> int:
    print(f"\n$ stillhouse {shlex.join(arguments)}", flush=True)
    command = [str(Path(sys.executable).with_name("stillhouse")), *arguments]
    return subprocess.run(command, env=environment, check=check).returncode


if __name__ == "__main__":
    sys.exit(main())
