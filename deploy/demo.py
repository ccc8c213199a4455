"""`make demo`: from a folder of notes to an answer, a correction and a proposed skill, on a real model."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from deploy import demo_models, local_ollama
from deploy.conda_forge import SetupFailed, say
from stillhouse import Agent, StillhouseError
from stillhouse.text.front_matter import split_front_matter
from stillhouse.text.words import words
from stillhouse_cli.commands.home import SAMPLES

CHECKOUT = Path(__file__).resolve().parent.parent
COMPLAINT = "A customer says that the loaf was stale."
LIKE_COMPLAINT = "A customer says that the loaf was soggy."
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="go straight to the small models")
    parser.add_argument("--episodes", type=Path, help="a file or folder to draw lessons and a skill from instead")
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
    stillhouse(environment, "init", *(["--template", "contemplative"] if episodes else ["--purpose", "assistant"]))
    demo_models.get_ready(stack, home, environment, small=small)
    status = from_episodes(environment, episodes) if episodes else from_corrections(environment)
    with Agent.open(home, environment=environment) as agent:
        proposal = next((agent.proposal(waiting.id) for waiting in agent.proposals()), None)
    if proposal:
        stillhouse(environment, "show", proposal.id)
        question = shlex.quote(question_for(proposal.content or "") if episodes else LIKE_COMPLAINT)
        print(NEXT_STEPS.format(home=shlex.quote(str(home)), proposal=proposal.id, question=question), flush=True)
    else:
        say("\nNo skill was proposed. The output above says why.")
    offer_console(environment)
    return status


def from_corrections(environment: dict[str, str]) -> int:
    say("\n1. It is given a bakery's notes, and answers from them.")
    stillhouse(environment, "import", os.path.relpath(SAMPLES / "notes"), "--as-owner")
    stillhouse(environment, "ask", "When does the flour come?")

    say("\n2. The bakery sorts complaints under one word. The agent cannot know that, so it is corrected.")
    stillhouse(environment, "feedback", answer_id(environment, COMPLAINT), "bad", "--better", "Refund")
    stillhouse(environment, "ask", COMPLAINT)

    say("\n3. From more such cases it drafts a skill, and tries it on those that it was not drafted from.")
    stillhouse(environment, "teach", os.path.relpath(SAMPLES / "cases.csv"))
    return stillhouse(environment, "corrections", check=False)


def from_episodes(environment: dict[str, str], episodes: Path) -> int:
    stillhouse(environment, "import", str(episodes))
    distilled = stillhouse(environment, "distill", check=False)  # What a partly failed run learned is still shown.
    stillhouse(environment, "search", "What goes wrong, and what helps?")
    grown = stillhouse(environment, "insight", check=False)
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


def answer_id(environment: dict[str, str], question: str) -> str:
    asked = subprocess.run(announced("ask", question), env=environment, stderr=subprocess.PIPE, text=True)
    say(asked.stderr.rstrip())
    asked.check_returncode()
    return str(re.findall(r"ans-[0-9a-f]+", asked.stderr)[-1])


def stillhouse(environment: dict[str, str], *arguments: str, check: bool = True) -> int:
    return subprocess.run(announced(*arguments), env=environment, check=check).returncode


def announced(*arguments: str) -> list[str]:
    print(f"\n$ stillhouse {shlex.join(arguments)}", flush=True)
    return [str(Path(sys.executable).with_name("stillhouse")), *arguments]


if __name__ == "__main__":
    sys.exit(main())
