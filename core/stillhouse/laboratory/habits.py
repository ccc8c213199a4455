"""The episode log as a series of what the agent did, and how each thing was received."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum

from stillhouse.chat import Actions
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory

MOST_DEEDS = 2000
MOST_RECORDS = 20_000
ANSWERED_WITHIN = timedelta(days=1)
FEWEST_OF_A_KIND = 10

_DOINGS = {"comment": "commenting", "reply": "replying", "post": "posting", "answer": "answering you"}


class Reaction(IntEnum):
    BAD = 0
    QUIET = 1
    GOOD = 2


@dataclass(frozen=True)
class Deed:
    habit: str
    outcome: Reaction


def deeds(memory: Memory, since: datetime | None) -> list[Deed]:
    """Oldest first. A vote or a follow is left out, since nothing comes back from it."""
    log = memory.episodes.happenings(since, MOST_RECORDS)
    heard: dict[str, list[datetime]] = {}
    for logged in log:
        if logged.episode.kind == "reply" or logged.episode.details.get("direction") == "received":
            heard.setdefault(logged.episode.details.get("post_id", ""), []).append(logged.at)
    rated = Actions(memory.database).verdicts()
    verdicts = {action: Reaction.GOOD if good else Reaction.BAD for action, good in rated.items()}

    def outcome_of(logged: Logged) -> Reaction:
        details = logged.episode.details
        times = heard.get(details["post_id"], ()) if "post_id" in details else ()
        is_answered = any(logged.at < time <= logged.at + ANSWERED_WITHIN for time in times)
        return verdicts.get(details.get("answer", ""), Reaction.GOOD if is_answered else Reaction.QUIET)

    # An answer that the owner did not rate says nothing, whereas silence in public does.
    done = [(logged, outcome_of(logged)) for logged in log if logged.episode.kind in _DOINGS]
    done = [(it, outcome) for it, outcome in done if it.episode.kind != "answer" or outcome != Reaction.QUIET]
    done = done[-MOST_DEEDS:]
    styles = Counter((logged.episode.kind, _asks(logged)) for logged, _ in done)

    def habit_of(logged: Logged) -> str:
        kind = logged.episode.kind
        if min(styles[kind, True], styles[kind, False]) < FEWEST_OF_A_KIND:
            return _DOINGS[kind]
        return f"{_DOINGS[kind]} {'with' if _asks(logged) else 'without'} a closing question"

    return [Deed(habit_of(logged), outcome) for logged, outcome in done]


def _asks(logged: Logged) -> bool:
    return logged.episode.text.rstrip("\"'”’*) \n").endswith(("?", "？", "؟"))
