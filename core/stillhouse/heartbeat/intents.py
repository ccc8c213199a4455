"""Tasks that the owner mentions in passing. The model only points at their sentences, so an intent is their words."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from stillhouse.errors import CallFailed
from stillhouse.heartbeat.requests import notice
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import Constraints
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.database import Database
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, make_id
from stillhouse.store.shelf import Shelf, Shelved

FADES_AFTER = timedelta(days=7)
MENTIONS_TO_SCHEDULE = 2
SAME_TASK_LIKENESS = 0.5
MOST_SOURCES = 10


class Intent(Shelved):
    text: str
    sources: tuple[str, ...]
    """The episodes in which the owner mentioned it."""

    mentioned_at: datetime

    @property
    def is_scheduled(self) -> bool:
        return len(self.sources) >= MENTIONS_TO_SCHEDULE


INTENTS = Shelf("intents", Intent, 30)


class Sentence(Record):
    episode: str
    at: datetime
    text: str


class IntentsSnapshot(Record):
    task: Task
    space: Space
    sentences: list[Sentence]
    intents: list[Intent]
    read_up_to: int
    """The last record of the log that this covers."""


class Noticed(Record):
    changed: list[Intent]
    read_up_to: int
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        for intent in self.changed:
            INTENTS.put(memory.database, intent)
            link(memory.database, intent.id, intent.sources)
        memory.database.set_fact("intents_read_up_to", str(self.read_up_to))
        return Counter(self.counts)


class _Reply(Record):
    tasks: list[str]


def notice_intents(snapshot: IntentsSnapshot, context: RunContext) -> Noticed:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed))
    try:
        mentions = _mentions(chat, snapshot.sentences)
    except CallFailed:  # They are passed over, or a model that cannot do this would be asked at every beat.
        return Noticed(changed=[], read_up_to=snapshot.read_up_to, counts={"intents.failed_calls": 1})
    intents = {intent.id: intent for intent in snapshot.intents}
    least = snapshot.space.cosine_at(SAME_TASK_LIKENESS)
    texts = [item.text for item in mentions] + [intent.text for intent in snapshot.intents if mentions]
    vectors = dict(zip(texts, Embedder(context.journal, snapshot.space).documents(texts), strict=True))

    def cosine(first: str, second: str) -> float:
        ours = vectors[first]
        theirs = vectors[second]
        return float(first == second) if ours is None or theirs is None else float(ours @ theirs)

    for mention in mentions:
        twin = max(intents.values(), key=lambda intent: cosine(intent.text, mention.text), default=None)
        if twin is None or cosine(twin.text, mention.text) < least:
            twin = Intent(id=make_id("int", mention), text=mention.text, sources=(), mentioned_at=mention.at)
        if mention.episode not in twin.sources:
            sources = (*twin.sources, mention.episode)[-MOST_SOURCES:]
            intents[twin.id] = twin.model_copy(update={"sources": sources, "mentioned_at": mention.at})
            chat.counts["intents.mentioned"] += 1
            chat.counts["intents.scheduled"] += len(sources) == MENTIONS_TO_SCHEDULE
    changed = [intent for intent in intents.values() if intent not in snapshot.intents]
    return Noticed(changed=changed, read_up_to=snapshot.read_up_to, counts=+chat.counts)


def cancel_faded(database: Database, now: datetime) -> None:
    for intent in INTENTS.latest(database):
        if not intent.is_scheduled and now - intent.mentioned_at >= FADES_AFTER:
            text = f"You mentioned this once, on {intent.mentioned_at:%Y-%m-%d}, and it has lapsed: {intent.text}"
            notice(database, intent.id, text, now, goal=intent.id)
            INTENTS.remove(database, intent.id)
            database.count({"intents.cancelled": 1})


def _mentions(chat: Chat, sentences: Sequence[Sentence]) -> list[Sentence]:
    prompts = chat.task.prompts
    fence = Fence(chat.task.seed)
    labelled = {f"S{number}": sentence for number, sentence in enumerate(sentences, 1)}
    listed = "\n".join(f"{label}: {sentence.text}" for label, sentence in labelled.items())
    request = Section("user", fill(prompts["heartbeat-intents"], tag=fence.tag, sentences=fence.around(listed)))
    limits: Constraints = {"tasks": {"maxItems": len(labelled), "items": {"type": "string", "enum": [*labelled]}}}
    chosen = chat.ask([request], _Reply, limits).tasks
    return [sentence for label, sentence in labelled.items() if label in chosen]


NOTICE_INTENTS = Pipeline("intents", version=1, snapshot_type=IntentsSnapshot, work=one_result(notice_intents))
