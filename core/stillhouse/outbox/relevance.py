"""The step that scores a batch of posts against the owner's description of the agent's interests."""

from collections import Counter

from stillhouse.llm.budget import Section, within
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import odds_in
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

# Whole numbers from a list: a grammar cannot hold a number to a range, and some distort a list of fractions.
_GRADES = range(6)


class RelevanceSnapshot(Record):
    task: Task
    posts: list[str]


class Scored(Record):
    scores: list[float | None]
    """From 0 to 1. None where the model gave no grade."""
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


class _Reply(Record):
    grade: float


def relevance_snapshot(task: Task, posts: list[str]) -> RelevanceSnapshot:
    tokens = min(POST_TOKENS, int(task.prompt_tokens * POSTS_SHARE / BATCH))
    return RelevanceSnapshot(task=task, posts=[within(post, tokens) for post in posts])


def score(snapshot: RelevanceSnapshot, context: RunContext) -> Scored:
    return score_with(context.journal, snapshot, context.run.seed)


def score_with(model: Model, snapshot: RelevanceSnapshot, seed: str) -> Scored:
    """One post to a call. Given several, a small model mixes their grades up, and one can sway another's."""
    chat = Chat(model, snapshot.task.seeded(seed))
    scores = [_score_one(chat, post) for post in snapshot.posts]
    return Scored(scores=scores, counts=+chat.counts)


def _score_one(chat: Chat, post: str) -> float | None:
    prompts = chat.task.prompts
    sections = [
        Section("system", fill(prompts["relevance"], domain=prompts["domain"].strip())),
        Section("user", fill(prompts["relevance-request"], post=Fence(chat.task.seed).around(post))),
    ]
    reply, tokens = chat.choose(sections, _Reply, {"grade": {"enum": [*_GRADES]}})
    if reply.grade not in _GRADES:
        return None
    # The mean over the grades that the model weighed tells more than the one that it wrote.
    odds = next(iter(odds_in(tokens, "grade", list(map(str, _GRADES)))), {})
    grade = sum(int(option) * share for option, share in odds.items()) if odds else reply.grade
    return round(grade / _GRADES[-1], 2)


RELEVANCE = Pipeline("relevance", version=2, snapshot_type=RelevanceSnapshot, work=one_result(score))
