"""All that a goal can change. Each is data until it is committed, so a guest's can wait for the owner."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from stillhouse.heartbeat.goals import NOTEBOOK, QUESTIONS, Jotting
from stillhouse.store.database import Database
from stillhouse.store.lineage import link
from stillhouse.store.shelf import Shelf, Shelved


class Effect(Shelved):
    capability: Literal["take_note", "wonder", "message_peer", "broadcast", "start_run"]
    target: str
    text: str
    outside: bool
    goal: str


CHORES = Shelf("chores", Effect, 50)
"""Messages and learning runs reach beyond the database, so they are stored first and done afterwards."""


def commit(database: Database, effects: Sequence[Effect], now: datetime) -> Counter[str]:
    for effect in effects:
        link(database, effect.id, [effect.goal])
        if effect.capability in ("take_note", "wonder"):
            shelf = NOTEBOOK if effect.capability == "take_note" else QUESTIONS
            shelf.put(database, Jotting(id=effect.id, at=now, text=effect.text, outside=effect.outside))
        else:
            CHORES.put(database, effect)
    return Counter(f"heartbeat.did.{effect.capability}" for effect in effects)
