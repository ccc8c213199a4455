"""`society` in the terminal. It gives each member its turn at the model and shows them all; it directs none."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from stillhouse.errors import StillhouseError
from stillhouse.heartbeat import Direction, PeerMessage, commons_in, convene, members_of
from stillhouse.progress import no_progress
from stillhouse.store import Home, Record, expanded, load_settings
from stillhouse.text import inert, one_line
from stillhouse_cli.commands.heartbeat import beat_lines
from stillhouse_cli.homes import agent_for, locate
from stillhouse_cli.terminal import quoted, show, warn

MESSAGES_SHOWN = 8
WATCH_SECONDS = 2.0
OWN_STATE = {"STILLHOUSE_STATE": ""}  # That variable can belong to one home only.


class SocietyState(Record):
    members: dict[str, Direction]
    messages: list[PeerMessage]


ALL_IDLE = "All are idle. A file in a member's inbox/ gives it something to do."


def run_society(
    folder: Path, model_home: Path | None, beats: int | None, every: float, *, watch: bool, as_json: bool
) -> list[str]:
    """Return what went wrong in the last round."""
    folder = expanded(folder).absolute()
    models = load_settings(locate(model_home).settings_file, {})
    homes = members_of(folder) if watch else convene(folder, models.model, warn)
    troubles = list[str]()
    with suppress(KeyboardInterrupt), _monitor(folder, homes, is_live=sys.stdout.isatty() and not as_json) as redraw:
        for number in count(1) if beats is None else range(1, beats + 1):
            troubles = []
            is_idle = True
            for home in [] if watch else homes:
                is_drawn = redraw(f"{home.root.name} is beating.")
                try:
                    with agent_for(home.root, OWN_STATE) as agent:
                        beat = agent.heartbeat(progress=no_progress)
                except StillhouseError as error:  # The others go on.
                    troubles.append(f"{home.root.name}: {error}")
                    continue
                is_idle = is_idle and not beat.goal
                if beat.goal and not (is_drawn or as_json):
                    show(beat, [f"\n{home.root.name}", *beat_lines(beat)], as_json=False)
            news = " ".join(troubles) or (ALL_IDLE if is_idle and not watch else "")
            is_drawn = redraw(news)
            if number == beats:
                break
            if not is_drawn:
                for trouble in troubles:
                    warn(trouble)
            if watch:
                time.sleep(WATCH_SECONDS)
            elif is_idle and beats is None:
                time.sleep(every)
    if as_json or not sys.stdout.isatty():
        state = _state_of(folder, homes)
        show(state, _state_lines(state), as_json=as_json)
    return troubles


def _state_of(folder: Path, homes: Sequence[Home]) -> SocietyState:
    members = {}
    for home in homes:
        with suppress(StillhouseError), agent_for(home.root, OWN_STATE) as agent:  # Its beat names the fault.
            members[home.root.name] = agent.direction(limit=1)
    with commons_in(folder) as commons:
        return SocietyState(members=members, messages=commons.latest(MESSAGES_SHOWN)[::-1])


def _rows(state: SocietyState) -> Iterator[tuple[str, ...]]:
    yield "Member", "Standing", "Load", "Tokens", "Requests", "Opinions", "Last goal"
    for name, member in state.members.items():
        yield (
            name,
            f"{member.standing} {member.tier}",
            f"{member.load:.1f} {member.level}",
            f"{member.tokens_today:,}",
            str(member.requests),
            " ".join(f"{item.id} {item.helpful - item.unhelpful:+}" for item in member.opinions) or "-",
            "".join(f"{goal.outcome}: {goal.title or goal.note}" for goal in member.goals) or "-",
        )


def _heading(message: PeerMessage) -> str:
    return one_line(f"{message.at.astimezone():%H:%M} {message.sender} to {message.recipient or 'all'}")


def _state_lines(state: SocietyState) -> Iterator[str]:
    rows = list(_rows(state))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
    for message in state.messages:
        yield from (_heading(message), *quoted(message.text, "  "))


@contextmanager
def _monitor(folder: Path, homes: Sequence[Home], *, is_live: bool) -> Iterator[Callable[[str], bool]]:
    """Gives a function that draws it anew with a line of news, and says whether there is a terminal to draw on."""
    if not is_live:
        yield lambda _: False
        return
    with Live(console=Console(), auto_refresh=False) as live:

        def redraw(news: str) -> bool:
            state = _state_of(folder, homes)
            heading, *rows = _rows(state)
            members = Table(*heading, box=None, pad_edge=False)
            for row in rows:
                members.add_row(*(Text(inert(cell)) for cell in row))  # As Text, nothing in it is markup.
            said = [
                Text(inert(f"{_heading(message)}: {one_line(message.text)}"), no_wrap=True, overflow="ellipsis")
                for message in state.messages
            ]
            live.update(Group(members, "", *said, "", Text(inert(f"{news} Ctrl-C stops."), style="dim")), refresh=True)
            return True

        yield redraw
