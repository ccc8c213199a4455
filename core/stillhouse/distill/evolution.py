"""The step that asks how pairs of patterns relate, and what memory does with the answers.

The model only picks a relation. It writes no text, so a revision cannot blend an outsider's words into a note.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import get_args

from stillhouse.distill.likeness import is_rewording
from stillhouse.distill.pairing import Pair
from stillhouse.errors import CallFailed, TooLong
from stillhouse.llm.budget import Section, estimate_tokens
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.embedding import Space
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.memory.grounds import Relation
from stillhouse.memory.memory import Memory
from stillhouse.runs.steps import Step, StepKind
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, make_id

UNRELATED = "unrelated"
RELATIONS: dict[str, Relation] = {relation: relation for relation in get_args(Relation)}


class _Answer(Record):
    pair: str
    relation: str


class _Answers(Record):
    verdicts: list[_Answer]


class JudgeStep(Step):
    pairs: list[Pair]


class Judgement(Record):
    """One call's outcome: a relation for each pair, as the model gave it."""

    pairs: list[Pair]
    relations: list[str] = []
    failure: str | None = None

    def lines(self) -> list[str]:
        answers = [answer if answer in RELATIONS else UNRELATED for answer in self.relations]
        return [f"{p.later.id} {answer} {p.earlier.id}" for p, answer in zip(self.pairs, answers, strict=False)]


class JudgeResult(Record):
    judgements: list[Judgement]
    counts: dict[str, int]


class Judged(Record):
    call: str
    seed: str
    at: datetime
    judgement: Judgement
    verdicts: list[tuple[int, Relation, int]]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        counts = Counter(self.counts)
        # The call descends from every pattern that it saw, so revoking any of their authors voids its verdicts.
        link(memory.database, self.call, (side.id for p in self.judgement.pairs for side in (p.earlier, p.later)))
        for subject, relation, object_ in self.verdicts:
            if relation == "same" and {memory.patterns.get(n, self.at).state for n in (subject, object_)} != {"live"}:
                continue
            memory.grounds.add_verdict(self.call, subject, relation, object_)
            states = memory.states.refresh([subject], self.at)
            counts.update(f"evolution.{state}" for state in states.values() if state in ("closed", "merged"))
            counts["evolution.disputes"] += subject in memory.grounds.disputes(object_)
        return counts


def room_for_pairs(task: Task) -> int:
    fixed = sum(estimate_tokens(task.prompts[name]) for name in ("evolve", "evolve-request", "repair"))
    return task.prompt_tokens - fixed


def judge(step: JudgeStep, model: Model) -> JudgeResult:
    chat = Chat(model, step.task)
    judgements = list(_judge(chat, step.pairs))
    return JudgeResult(judgements=judgements, counts=+chat.counts)


def weigh(judgement: Judgement, task: Task, space: Space, now: datetime) -> Judged:
    """No change is the default: a missing, unknown or implausible answer leaves both patterns as they are."""
    verdicts: list[tuple[int, Relation, int]] = []
    counts = Counter({"evolution.failed_calls": int(bool(judgement.failure))})
    for pair, answer in zip(judgement.pairs, judgement.relations, strict=False):
        relation = RELATIONS.get(answer)
        subject = pair.later
        object_ = pair.earlier
        if relation == "same":
            # A merge passes on support, and so trust. The model's word alone must not be enough for that.
            relation = relation if is_rewording(subject.text, object_.text, pair.cosine, space) else None
            subject, object_ = sorted((subject, object_), key=lambda side: (-side.trust_score, side.number))
        if relation:
            verdicts.append((subject.number, relation, object_.number))
        counts[f"evolution.{relation or (UNRELATED if answer == UNRELATED else 'answers_not_taken')}"] += 1
    call = make_id("cmp", task.seed, [pair.key for pair in judgement.pairs])
    return Judged(call=call, seed=task.seed, at=now, judgement=judgement, verdicts=verdicts, counts=+counts)


def _judge(chat: Chat, pairs: Sequence[Pair]) -> Iterator[Judgement]:
    fence = Fence(chat.task.seed)
    prompts = chat.task.prompts
    labels = [f"P{number}" for number in range(1, len(pairs) + 1)]
    shown = "\n\n".join(
        fill(
            prompts["evolve-pair"], label=label, earlier=fence.around(p.earlier.text), later=fence.around(p.later.text)
        )
        for label, p in zip(labels, pairs, strict=True)
    )
    sections = [
        Section("system", fill(prompts["evolve"])),
        Section("user", fill(prompts["evolve-request"], tag=fence.tag, pairs=shown)),
    ]
    try:
        answers = chat.ask(
            sections,
            _Answers,
            {
                "verdicts": {"maxItems": len(pairs)},
                "pair": {"enum": list(labels)},
                "relation": {"enum": [UNRELATED, *RELATIONS]},
            },
        )
    except CallFailed as failure:
        if isinstance(failure, TooLong) and len(pairs) > 1:
            chat.counts["splits"] += 1
            yield from _judge(chat, pairs[: len(pairs) // 2])
            yield from _judge(chat, pairs[len(pairs) // 2 :])
        else:
            yield Judgement(pairs=list(pairs), failure=str(failure))
        return
    given = {answer.pair.strip().upper(): answer.relation.strip().lower() for answer in reversed(answers.verdicts)}
    yield Judgement(pairs=list(pairs), relations=[given.get(label, "") for label in labels])


JUDGE = StepKind("judge", JudgeStep, judge)
