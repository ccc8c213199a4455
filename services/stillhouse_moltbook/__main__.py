"""The adapter's container. With no command it stays, and acts whenever the home opens a period."""

import argparse
import os
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from stillhouse_moltbook.account import DESCRIPTION, register
from stillhouse_moltbook.adapter import BEAT_SECONDS, TURN_SECONDS, attached
from stillhouse_moltbook.errors import AdapterError, HomeError
from stillhouse_moltbook.folder import Folder
from stillhouse_moltbook.home import Home
from stillhouse_moltbook.solving import solve

FOLDER = Folder(Path("/var/lib/moltbook"))
HEALTH_FILE = Path("/tmp/alive")
NO_KEY = "It has no Moltbook key, so it contacts nobody. Run `docker compose exec adapter stillhouse register NAME`."


def say(message: str) -> None:
    print("".join(letter for letter in message if letter.isprintable()), file=sys.stderr, flush=True)


def new_home() -> Home:
    token_file = Path(os.environ["STILLHOUSE_TOKEN_FILE"])  # Read each time, so that a new token is picked up.
    return Home(os.environ["STILLHOUSE_URL"], lambda: token_file.read_text().strip(), say)


def stay() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    said = ""
    while True:
        try:
            key = FOLDER.key(os.environ)
            if key:
                work_with(key)
                continue
            state = "idle"
            detail = NO_KEY
        except (AdapterError, OSError) as error:
            state = "troubled"
            detail = str(error)
        if detail != said:
            said = detail
            say(said)
        try:
            with closing(new_home()) as home:
                home.report(state, detail)
            HEALTH_FILE.touch()
            time.sleep(BEAT_SECONDS / 3)
        except HomeError:
            time.sleep(TURN_SECONDS)


def work_with(key: str) -> None:
    with closing(new_home()) as home, attached(FOLDER, key, home, say, on_beat=HEALTH_FILE.touch) as adapter:
        while FOLDER.key(os.environ) == key:
            adapter.turn()
            time.sleep(TURN_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="stillhouse", description="The other commands are in the api container.")
    commands = parser.add_subparsers(dest="command")
    registering = commands.add_parser("register", help="Make a Moltbook account, or show its claim link again.")
    registering.add_argument("name", nargs="?")
    registering.add_argument("--description", default=DESCRIPTION)
    solving = commands.add_parser("solve", help="Try a verification challenge. Nothing is sent to Moltbook.")
    solving.add_argument("text")
    for command in (registering, solving):
        command.add_argument("--json", action="store_true")
    given = parser.parse_args()
    try:
        if given.command == "register":
            registration = register(FOLDER, os.environ, given.name, given.description)
            print(registration.model_dump_json() if given.json else "\n".join(registration.lines()))
        elif given.command == "solve":
            with closing(new_home()) as home:
                attempt = solve(given.text, home.solve)
            print(attempt.model_dump_json() if given.json else attempt.answer)
        else:
            stay()
    except (AdapterError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
