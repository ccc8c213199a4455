"""`dialogue`: two homes talk, each with its own character, memory, model and log."""

import secrets
from collections.abc import Callable, Sequence

from stillhouse.chat import prepare, scene_for
from stillhouse.errors import BadInput, StillhouseError
from stillhouse.heartbeat import peer_author
from stillhouse.laboratory import dialogue
from stillhouse.laboratory.dialogue import DIALOGUE
from stillhouse.laboratory.homes import names_of
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.store.records import Record
from stillhouse.workspace import Workspace

MOST_TURNS = 100


class Utterance(Record):
    speaker: str
    text: str


class Talk(Record):
    id: str
    seed: str
    lines: list[Utterance]
    failure: str | None
    """Why it stopped early."""


def talk(first: Workspace, second: Workspace, seed: str, turns: int, hear: Callable[[Utterance], None]) -> Talk:
    """Each speaks `turns` times. The first answers the seed, which is the owner's."""
    if not seed:
        raise BadInput("The seed is empty. Give them something to talk about.")
    if not 1 <= turns <= MOST_TURNS:
        raise BadInput(f"Each may speak from 1 to {MOST_TURNS} times.")
    homes = (first, second)
    names = names_of([first, second])
    talk_id = f"talk-{secrets.token_hex(8)}"
    peers = [peer_author(name) for name in reversed(names)]
    for home, name, peer in zip(homes, names, peers, strict=True):
        if peer in revoked_authors(home.database):
            raise BadInput(f"{name} has revoked {peer}. Undo that, or choose another peer.")
    lines: list[Utterance] = []
    failure = None
    with first.writing("dialogue"), second.writing("dialogue"):
        try:
            for side in [0, 1] * turns:
                text = _speak(homes[side], peers[side], talk_id, seed, [line.text for line in lines])
                lines.append(Utterance(speaker=names[side], text=text))
                hear(lines[-1])
        except StillhouseError as error:
            failure = f"{names[len(lines) % 2]} could not take its turn, so the talk stopped. {error}"
        finally:
            if lines:
                listener = homes[len(lines) % 2]
                peer = peers[len(lines) % 2]
                now = listener.clock()
                listener.memory.record([dialogue.unanswered(lines[-1].text, peer, talk_id, now)], now)
    return Talk(id=talk_id, seed=seed, lines=lines, failure=failure)


def _speak(workspace: Workspace, peer: str, talk_id: str, seed: str, said: Sequence[str]) -> str:
    persona, task, recall = prepare(workspace, workspace.settings.dialogue, Reader.PUBLIC)
    scene = scene_for(recall, persona, said[-1] if said else seed, from_owner=not said)
    speakers = ("You said", "The other said")
    earlier = [f"{speakers[(len(said) - n) % 2]}: {text}" for n, text in enumerate(said[:-1])]
    thread = [f"The subject: {seed}", *earlier] if said else []
    snapshot = dialogue.DialogueSnapshot(
        task=task, scene=scene.model_copy(update={"thread": thread}), peer=peer, talk=talk_id
    )
    return workspace.run_once(DIALOGUE, snapshot).text
