"""A home's side of its society. To each home, what the others write is outside text."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from stillhouse.errors import BadInput
from stillhouse.heartbeat.commons import EVERYONE, Commons, PeerMessage, commons_in
from stillhouse.heartbeat.effects import CHORES
from stillhouse.heartbeat.execution import MESSAGING, TEXT_CHARACTERS
from stillhouse.heartbeat.goals import GOALS, pursued
from stillhouse.heartbeat.peers import LETTERS, Letter, peer_author
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.persona.audiences import character_for
from stillhouse.persona.persona import Persona
from stillhouse.persona.skills import is_name
from stillhouse.store.database import Database
from stillhouse.store.files import expanded
from stillhouse.store.home import Home
from stillhouse.text.sentences import excerpt, sentences
from stillhouse.workspace import Workspace

MESSAGES_A_DAY = 10  # Two agents would otherwise answer each other for ever.
DELIVERED_FOR = timedelta(days=14)
SUMMARY_CHARACTERS = 300


@dataclass(frozen=True)
class Company:
    summaries: dict[str, str] = field(default_factory=dict)
    """By the name of each peer."""

    message_room: int = 0


def exchange(workspace: Workspace, persona: Persona) -> Company:
    """Send what waits, say how this home is, and take in what has come."""
    if not workspace.settings.heartbeat.society:
        return Company()
    database = workspace.database
    now = workspace.clock()
    with _commons(workspace.home, workspace.settings.heartbeat.society) as (commons, name):
        waiting = [chore for chore in reversed(CHORES.latest(database)) if chore.capability in MESSAGING]
        # What one drew on may have been made private since it was written.
        public = workspace.memory.audiences.only_for(Reader.PUBLIC, waiting, lambda chore: chore.id)
        for chore in public:
            commons.post(
                PeerMessage(id=chore.id, at=now, sender=name, recipient=chore.target or EVERYONE, text=chore.text)
            )
        for chore in waiting:
            CHORES.remove(database, chore.id)
        database.count({"heartbeat.kept_from_peers": len(waiting) - len(public)})
        commons.announce(name, _summary(database, Persona.of(character_for(database, persona.texts, Reader.PUBLIC))))
        if workspace.standing.is_guest:
            return Company()
        revoked = revoked_authors(database)
        peers = {
            peer: excerpt(summary, SUMMARY_CHARACTERS)
            for peer, summary in commons.summaries().items()
            if peer != name and is_name(peer) and peer_author(peer) not in revoked
        }
        for message in commons.addressed_to(name, now - DELIVERED_FOR):
            if message.sender in peers:
                _receive(workspace, message)
        return Company(peers, max(MESSAGES_A_DAY - commons.sent_by(name, now - timedelta(days=1)), 0))


@contextmanager
def _commons(home: Home, society: str) -> Iterator[tuple[Commons, str]]:
    root = home.root.resolve()
    if not is_name(root.name):
        raise BadInput(f"In a society a home goes by its folder's name. Give {root} one of a-z, digits and hyphens.")
    with commons_in((root / expanded(society)).resolve()) as commons:
        yield commons, root.name


def _summary(database: Database, persona: Persona) -> str:
    """Nothing from its memory, its notebook or its owner is in it."""
    goals = pursued(GOALS.latest(database, 5))
    introduction = "".join(sentences(persona.identity)[:1])
    return introduction + (f" Its last goals: {', '.join(goal.outcome for goal in goals)}." if goals else "")


def _receive(workspace: Workspace, message: PeerMessage) -> None:
    episode = Episode(
        kind="message" if message.recipient else "broadcast",
        source_type="external",
        authors=(peer_author(message.sender),),
        occurred_at=message.at,
        witnessed=True,
        passages=(Passage(role="message", voice="external", text=excerpt(message.text, TEXT_CHARACTERS)),),
    )
    if not workspace.memory.episodes.has(episode.id):
        with workspace.database.transaction():
            workspace.memory.record([episode], workspace.clock())
            LETTERS.put(workspace.database, Letter(id=episode.id, sender=message.sender, text=episode.text))
            workspace.database.count({"society.received": 1})
