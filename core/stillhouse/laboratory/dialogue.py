"""One turn of a talk between two agents. To each, the other's words are outside text."""

from collections import Counter
from datetime import datetime

from stillhouse.chat import Action, Scene, action_for, compose, record_action, rule_checks
from stillhouse.llm.chat import Chat, Task
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record, make_id


class DialogueSnapshot(Record):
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
        record_action(memory, self.action, [self.episode], self.checks)
        return Counter(self.counts)


def speak(snapshot: DialogueSnapshot, context: RunContext) -> Spoken:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed, DIALOGUE.kind))
    scene = snapshot.scene
    composed = compose(scene, chat)
    action_id = make_id("ans", context.run.seed)
    authors = composed.authors_with([snapshot.peer])
    heard = Passage(role="message", voice="owner" if scene.from_owner else "external", text=scene.situation)
    episode = Episode(
        kind=DIALOGUE.kind,
        source_type="mixed",
        authors=authors,
        occurred_at=context.run.clock,
        witnessed=True,
        passages=(heard, Passage(role="answer", voice="own", text=composed.text)),
        details={"answer": action_id, "talk": snapshot.talk},
    )
    action = action_for(scene, composed, action_id, context.run.id, context.run.clock, episode.id, authors)
    chat.counts.update({"dialogue.turns": 1, "skills.chosen": len(action.skills)})
    checks = rule_checks(scene, composed)
    return Spoken(text=composed.text, action=action, episode=episode, checks=checks, counts=+chat.counts)


def unanswered(text: str, peer: str, talk: str, now: datetime) -> Episode:
    """The last words of a talk, which the other side only hears."""
    return Episode(
        kind=DIALOGUE.kind,
        source_type="external",
        authors=(peer,),
        occurred_at=now,
        witnessed=True,
        passages=(Passage(role="message", voice="external", text=text),),
        details={"talk": talk},
    )


DIALOGUE = Pipeline("dialogue", version=5, snapshot_type=DialogueSnapshot, work=one_result(speak))
