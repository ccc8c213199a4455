"""One turn of a talk between two agents. To each, the other's words are outside text."""

from collections import Counter
from datetime import datetime

from stillhouse.acting.actions import Action, Actions
from stillhouse.acting.composing import Scene, action_for, compose, rule_checks
from stillhouse.llm.chat import Chat, Task
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.runs.journal import Journal
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record, make_id

DIALOGUE = "dialogue"
VERSION = 1


class Snapshot(Record):
    task: Task
    scene: Scene
    peer: str
    talk: str


class Spoken(Record):
    text: str
    action: Action
    episode: Episode
    checks: dict[str, tuple[bool, bool]]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        memory.record([self.episode], self.action.at)
        Actions(memory.database).add(self.action, self.checks)
        memory.patterns.use(self.action.recalled, self.action.at)
        return Counter(self.counts)


def speak(snapshot: Snapshot, run: Run, journal: Journal) -> Spoken:
    chat, scene = Chat(journal, snapshot.task.seeded(run.seed, DIALOGUE)), snapshot.scene
    composed, action_id = compose(scene, chat), make_id("ans", run.seed)
    authors = composed.authors_with([snapshot.peer])
    heard = Passage(role="message", voice="owner" if scene.from_owner else "external", text=scene.situation)
    episode = Episode(
        kind=DIALOGUE,
        source_type="mixed",
        authors=authors,
        occurred_at=run.clock,
        witnessed=True,
        passages=(heard, Passage(role="answer", voice="own", text=composed.text)),
        details={"answer": action_id, "talk": snapshot.talk},
    )
    action = action_for(scene, composed, action_id, run.id, run.clock, episode.id, authors)
    chat.counts.update({"dialogue.turns": 1, "skills.chosen": len(action.skills)})
    checks = rule_checks(scene, composed)
    return Spoken(text=composed.text, action=action, episode=episode, checks=checks, counts=+chat.counts)


def unanswered(text: str, peer: str, talk: str, now: datetime) -> Episode:
    """The last words of a talk, which the other side only hears."""
    return Episode(
        kind=DIALOGUE,
        source_type="external",
        authors=(peer,),
        occurred_at=now,
        witnessed=True,
        passages=(Passage(role="message", voice="external", text=text),),
        details={"talk": talk},
    )
