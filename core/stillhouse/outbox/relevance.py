"""The step that scores a batch of posts against the owner's description of the agent's interests."""

from collections import Counter

from pydantic import JsonValue

from stillhouse.llm.budget import Section, within
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling

BATCH = 10
POST_TOKENS = 220
POSTS_SHARE = 0.6
RELEVANCE_SAMPLING = Sampling(temperature=0, reply_tokens=256)

_STEPS: JsonValue = [step / 10 for step in range(11)]  # A grammar cannot hold a number to a range, but can to a list.


class RelevanceSnapshot(Record):
    task: Task
    posts: list[str]


class Scored(Record):
    scores: list[float | None]
    """None where the model gave none from 0 to 1."""
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


class _Reply(Record):
    scores: dict[str, float]


def relevance_snapshot(task: Task, posts: list[str]) -> RelevanceSnapshot:
    tokens = min(POST_TOKENS, int(task.prompt_tokens * POSTS_SHARE / BATCH))
    return RelevanceSnapshot(task=task, posts=[within(post, tokens) for post in posts])


def score(snapshot: RelevanceSnapshot, context: RunContext) -> Scored:
    return score_with(context.journal, snapshot, context.run.seed)


def score_with(model: Model, snapshot: RelevanceSnapshot, seed: str) -> Scored:
    chat = Chat(model, snapshot.task.seeded(seed))
    prompts = chat.task.prompts
    fence = Fence(chat.task.seed)
    posts = {f"P{number}": post for number, post in enumerate(snapshot.posts, 1)}
    shown = [fill(prompts["relevance-post"], label=label, post=fence.around(post)) for label, post in posts.items()]
    sections = [
        Section("system", fill(prompts["relevance"], domain=prompts["domain"].strip())),
        Section("user", fill(prompts["relevance-request"], tag=fence.tag, posts="\n\n".join(shown))),
    ]
    one_for_each: dict[str, JsonValue] = {
        "properties": {label: {"enum": _STEPS} for label in posts},
        "required": list(posts),
        "additionalProperties": False,
    }
    given = chat.ask(sections, _Reply, {"scores": one_for_each}).scores
    scores = [given[label] if 0 <= given.get(label, -1) <= 1 else None for label in posts]
    return Scored(scores=scores, counts=+chat.counts)


RELEVANCE = Pipeline("relevance", version=1, snapshot_type=RelevanceSnapshot, work=one_result(score))
