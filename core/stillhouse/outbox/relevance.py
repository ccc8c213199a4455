"""The step that scores a batch of posts against the owner's description of the agent's interests."""

from collections import Counter
from pathlib import Path

from stillhouse.llm.budget import Section, within
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import YES_OR_NO, Odds, odds_of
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
SURE_ENOUGH = 0.9

_KINDS = ("discussion", "advert", "greeting")


class RelevanceSnapshot(Record):
    task: Task
    posts: list[str]


class Scored(Record):
    scores: list[float | None]
    """How likely each is to be on the interest that suits it best. None where the model did not say."""
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


class _Summary(Record):
    topic: str
    kind: str


class _Verdict(Record):
    within: str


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
    scores: list[float | None] = [0 if kinds else None for _, kinds in summaries]
    # One interest at a time: offered a list with "none of these", a small model always picks from the list.
    for interest in interests_in(chat.task):
        for number, (topic, kinds) in enumerate(summaries):
            best = scores[number]
            if best is not None and best < SURE_ENOUGH and kinds["discussion"] >= LEAST_ODDS_OF_DISCUSSION:
                odds = _odds_within(chat, interest, topic)
                scores[number] = max(best, round(odds["yes"], 2)) if odds else None
    return Scored(scores=scores, counts=+chat.counts)


def interests_in(task: Task) -> list[str]:
    return list(parse_seed(Path("prompts/domain.md"), task.prompts["domain"]).parts)


def _summarise(chat: Chat, post: str) -> tuple[str, Odds]:
    prompts = chat.task.prompts
    sections = [
        Section("system", fill(prompts["relevance-topic"])),
        Section("examples", fill(prompts["relevance-topic-examples"]), priority=0),
        Section("user", Fence(chat.task.seed).around(post)),
    ]
    limits: Constraints = {"topic": {"maxLength": TOPIC_CHARACTERS}, "kind": {"enum": [*_KINDS]}}
    reply, tokens = chat.choose(sections, _Summary, limits)
    return one_line(reply.topic)[:TOPIC_CHARACTERS], odds_of(reply.kind, tokens, "kind", _KINDS)


def _odds_within(chat: Chat, interest: str, topic: str) -> Odds:
    prompts = chat.task.prompts
    fenced = Fence(chat.task.seed).around(topic)
    sections = [
        Section("system", fill(prompts["relevance"])),
        Section("examples", fill(prompts["relevance-examples"]), priority=0),
        Section("user", fill(prompts["relevance-request"], interest=one_line(interest), topic=fenced)),
    ]
    reply, tokens = chat.choose(sections, _Verdict, {"within": {"enum": [*YES_OR_NO]}})
    return odds_of(reply.within, tokens, "within", YES_OR_NO)


RELEVANCE = Pipeline("relevance", version=2, snapshot_type=RelevanceSnapshot, work=one_result(score))
