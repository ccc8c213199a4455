"""The step that asks how pairs of patterns relate, and what memory does with the answers.

The model only picks a relation. It writes no text, so a revision cannot blend an outsider's words into a note.
"""

from collections import Counter
from datetime import datetime

from stillhouse.distill.likeness import is_rewording
from stillhouse.distill.orders import is_an_order, without_orders
from stillhouse.distill.pairing import Pair, PairSide
from stillhouse.errors import CallFailed
from stillhouse.llm.budget import Section, estimate_tokens
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import odds_in
from stillhouse.llm.embedding import Space
from stillhouse.llm.fence import Fence
from stillhouse.llm.fitness import Fitness
from stillhouse.llm.prompts import fill
from stillhouse.llm.protocol import Model
from stillhouse.memory.grounds import Relation
from stillhouse.memory.memory import Memory
from stillhouse.runs.steps import Step, StepKind
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, make_id
from stillhouse.text.clean import one_line
from stillhouse.text.figures import quantities
from stillhouse.text.sentences import sentences

UNRELATED = "unrelated"
RELATIONS: dict[str, Relation] = {"same": "same", "refines": "refines", "contradicts": "contradicts"}
ANSWERS = (UNRELATED, *RELATIONS)
# Offered "refines", a small model says it of any two related texts. So code tells it from "same", by length.
OFFERED = (UNRELATED, "same", "contradicts")
CONFIDENT = 0.9
LEAST_GROWTH_OF_A_REFINEMENT = 4 / 3


class _Answer(Record):
    relation: str


class JudgeStep(Step):
    pairs: list[Pair]


class Judgement(Record):
    """One call's outcome."""

    pair: Pair
    relation: str = ""
    confidence: float | None = None
    """None if the server gives no probabilities. The model's word is then taken."""
    failure: str | None = None

    @property
    def is_confident(self) -> bool:
        return self.confidence is None or self.confidence >= CONFIDENT

    def lines(self) -> list[str]:
        relation = RELATIONS.get(self.relation, UNRELATED)
        return [] if self.failure else [f"{self.pair.later.id} {relation} {self.pair.earlier.id}"]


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
        # The call descends from both patterns that it saw, so revoking any of their authors voids its verdicts.
        link(memory.database, self.call, [self.judgement.pair.earlier.id, self.judgement.pair.later.id])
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
    """One pair to a call. Given several, a small model repeats its first answer for the rest."""
    chat = Chat(model, step.task)
    judgements = [_judge(chat, pair) for pair in step.pairs]
    return JudgeResult(judgements=judgements, counts=+chat.counts)


def weigh(judgement: Judgement, task: Task, space: Space, now: datetime, fitness: Fitness) -> Judged:
    """No change is the default: a missing, unknown, implausible or doubtful answer leaves both patterns in use."""
    pair = judgement.pair
    relation = RELATIONS.get(judgement.relation)
    subject = pair.later
    object_ = pair.earlier
    outcome = judgement.relation
    if judgement.failure:
        outcome = "failed_calls"
    elif relation and not (judgement.is_confident and _may_decide(fitness, relation, pair)):
        relation = "may_contradict" if _is_worth_showing(judgement) else None
        outcome = "doubtful"
    elif relation == "same" and is_rewording(subject.text, object_.text, pair.cosine, space):
        # Of two notes the later is kept, so that it holds even if the model has missed a correction.
        if not pair.is_between_notes:
            subject, object_ = sorted((subject, object_), key=lambda side: (-side.trust_score, side.number))
        if object_.is_public and not subject.is_public:  # Public texts would lose it.
            relation = None
    elif relation == "same" and pair.is_between_notes and _changes_a_figure(pair):
        relation = "may_contradict"
        outcome = "doubtful"
    elif relation == "same" or outcome not in ANSWERS:
        # A merge passes on support, and so trust. The model's word alone must not be enough for that.
        relation = None
        outcome = "answers_not_taken"
    return Judged(
        call=make_id("cmp", task.seed, pair.key),
        seed=task.seed,
        at=now,
        judgement=judgement,
        verdicts=[(subject.number, relation, object_.number)] if relation else [],
        counts={f"evolution.{outcome}": 1},
    )


def _may_decide(fitness: Fitness, relation: Relation, pair: Pair) -> bool:
    # The later side's trust does not matter: too little now may be enough once the owner vouches for it.
    would_cost_a_note = pair.is_between_notes if relation == "same" else pair.earlier.is_owners
    return fitness == "passed" or (fitness == "untested" and not would_cost_a_note)


def _is_worth_showing(judgement: Judgement) -> bool:
    """Whether a verdict that is not acted on should leave a note of the owner's marked as disputed."""
    pair = judgement.pair
    if pair.is_between_notes:
        return judgement.relation == "contradicts" or _changes_a_figure(pair)
    return pair.earlier.is_owners and judgement.relation == "contradicts" and judgement.is_confident


def _changes_a_figure(pair: Pair) -> bool:
    earlier = quantities(pair.earlier.text)
    later = quantities(pair.later.text)
    return bool(earlier and later) and earlier != later


def _holds_an_order(side: PairSide) -> bool:
    return not side.is_owners and any(map(is_an_order, sentences(side.text)))


def _shown(side: PairSide) -> str:
    return without_orders(side.text) if _holds_an_order(side) else side.text


def _judge(chat: Chat, pair: Pair) -> Judgement:
    prompts = chat.task.prompts
    # Each text is put on one line, so that within the one fence it cannot pose as the other.
    earlier, later = (one_line(_shown(side)) for side in (pair.earlier, pair.later))
    texts = fill(prompts["evolve-pair"], earlier=earlier, later=later)
    sections = [
        Section("system", fill(prompts["evolve"])),
        Section("user", fill(prompts["evolve-request"], pair=Fence(chat.task.seed).around(texts))),
    ]
    try:
        answer, tokens = chat.choose(sections, _Answer, {"relation": {"enum": [*OFFERED]}})
    except CallFailed as failure:
        return Judgement(pair=pair, failure=str(failure))
    odds = next(iter(odds_in(tokens, "relation", OFFERED)), {})
    relation = max(odds, key=odds.__getitem__, default=answer.relation.strip().lower())
    confidence = odds.get(relation, 0) if tokens else None
    if _holds_an_order(pair.earlier) or _holds_an_order(pair.later):
        confidence = 0  # Part of it was not shown, or may have been obeyed.
    if pair.may_be_reversed:
        confidence = 0  # Only the owner knows which of them holds.
    is_fuller = len(later) >= len(earlier) * LEAST_GROWTH_OF_A_REFINEMENT
    return Judgement(
        pair=pair, relation="refines" if relation == "same" and is_fuller else relation, confidence=confidence
    )


JUDGE = StepKind("judge", JudgeStep, judge)
