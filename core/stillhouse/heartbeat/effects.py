"""All that a goal can change. Each is data until it is committed, so a guest's can wait for the owner."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from stillhouse.brief import Line, add_line
from stillhouse.heartbeat.goals import NOTEBOOK, QUESTIONS, Jotting
from stillhouse.store.database import Database
from stillhouse.store.lineage import ancestors, link
from stillhouse.store.shelf import Shelf, Shelved


class Effect(Shelved):
    capability: Literal["take_note", "wonder", "message_peer", "broadcast", "start_run", "tell_owner"]
    target: str
    text: str
    outside: bool
    goal: str
    source: str = ""
    task: str = ""
    """These two are for what it tells the owner, whose heading is the target."""


CHORES = Shelf("chores", Effect, 50)
"""Messages and learning runs reach beyond the database, so they are stored first and done afterwards."""


def commit(database: Database, effects: Sequence[Effect], now: datetime) -> Counter[str]:
    for effect in effects:
        link(database, effect.id, [effect.goal])
        if effect.capability in ("take_note", "wonder"):
            shelf = NOTEBOOK if effect.capability == "take_note" else QUESTIONS
            shelf.put(database, Jotting(id=effect.id, at=now, text=effect.text, outside=effect.outside))
        elif effect.capability == "tell_owner":
            told = effect.model_dump(include={"id", "text", "source", "task"}) | {"lead": effect.target, "at": now}
            episodes = sorted(node for node in ancestors(database, [effect.goal]) if node.startswith("ep-"))
            add_line(
                database,
                Line.model_validate(told | {"part": "prepared", "is_outside": effect.outside, "sources": episodes}),
            )
        else:
            CHORES.put(database, effect)
    return Counter(f"heartbeat.did.{effect.capability}" for effect in effects)
