"""The step that scores a batch of posts against the owner's description of the agent's interests."""

from collections import Counter
from pathlib import Path

from stillhouse.llm.budget import Section, within
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import Odds, odds_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.llm.schema import Constraints
from stillhouse.memory.memory import Memory
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.search import parse_seed
from stillhouse.store.records import Record
from stillhouse.store.settings import Sampling
from stillhouse.text.clean import one_line

BATCH = 10
POST_TOKENS = 220
POSTS_SHARE = 0.6
RELEVANCE_SAMPLING = Sampling(temperature=0, reply_tokens=256)

TOPIC_CHARACTERS = 120
LEAST_ODDS_OF_DISCUSSION = 0.1  # A small model suspects an advert in much that is none.
LETTERS = "ABCDEFGHIJKLMNOPQRSTU"
MOST_INTERESTS = len(LETTERS) - 1  # The last is for every other subject.

_KINDS = ("discussion", "advert", "greeting")


class RelevanceSnapshot(Record):
    task: Task
    posts: list[str]


class Scored(Record):
    scores: list[float | None]
    """How likely each is to be on one of the interests. None where the model did not say."""
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


class _Summary(Record):
    topic: str
    kind: str


class _Sorted(Record):
    group: str


def relevance_snapshot(task: Task, posts: list[str]) -> RelevanceSnapshot:
    tokens = min(POST_TOKENS, int(task.prompt_tokens * POSTS_SHARE / BATCH))
    return RelevanceSnapshot(task=task, posts=[within(post, tokens) for post in posts])


def score(snapshot: RelevanceSnapshot, context: RunContext) -> Scored:
    return score_with(context.journal, snapshot, context.run.seed)


def score_with(model: Model, snapshot: RelevanceSnapshot, seed: str) -> Scored:
    """The model names each topic before it sees the interests. Otherwise a small one finds them in every post."""
    chat = Chat(model, snapshot.task.seeded(seed))
    # All of one question first, so that the server can reuse its work on the system prompt.
    summaries = [_summarise(chat, post) for post in snapshot.posts]
    scores = [_score_one(chat, topic, kinds) for topic, kinds in summaries]
    return Scored(scores=scores, counts=+chat.counts)


def interests_in(task: Task) -> list[str]:
    return list(parse_seed(Path("prompts/domain.md"), task.prompts["domain"]).parts)


def _summarise(chat: Chat, post: str) -> tuple[str, Odds]:
    prompts = chat.task.prompts
    sections = [
        Section("system", fill(prompts["relevance-topic"])),
        Section("user", fill(prompts["relevance-post"], post=Fence(chat.task.seed).around(post))),
    ]
    limits: Constraints = {"topic": {"maxLength": TOPIC_CHARACTERS}, "kind": {"enum": [*_KINDS]}}
    reply, tokens = chat.choose(sections, _Summary, limits)
    return one_line(reply.topic)[:TOPIC_CHARACTERS], odds_of(reply.kind, tokens, "kind", _KINDS)


def _score_one(chat: Chat, topic: str, kinds: Odds) -> float | None:
    if not kinds:
        return None
    if kinds["discussion"] < LEAST_ODDS_OF_DISCUSSION:
        return 0
    prompts = chat.task.prompts
    interests = interests_in(chat.task)
    if len(interests) > MOST_INTERESTS:
        interests[MOST_INTERESTS - 1 :] = [" ".join(interests[MOST_INTERESTS - 1 :])]
    groups = dict(zip(LETTERS, [*interests, fill(prompts["relevance-other"])], strict=False))
    listed = "\n".join(f"{letter}. {one_line(text)}" for letter, text in groups.items())
    sections = [
        Section("system", fill(prompts["relevance"], domain=listed)),
        Section("user", fill(prompts["relevance-request"], topic=Fence(chat.task.seed).around(topic))),
    ]
    reply, tokens = chat.choose(sections, _Sorted, {"group": {"enum": [*groups]}})
    odds = odds_of(reply.group, tokens, "group", [letter.lower() for letter in groups])
    if not odds:
        return None
    *wanted, _ = odds.values()
    return round(sum(wanted), 2)


RELEVANCE = Pipeline("relevance", version=2, snapshot_type=RelevanceSnapshot, work=one_result(score))
