"""The one pipeline of every growth layer: draft each brief, vet the drafts, and queue those that pass."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from stillhouse.errors import CallFailed
from stillhouse.growth import amendment, corrections, identity, insight, reflection, regressions, rules, stocktake
from stillhouse.growth.drafting import Drafter, Layer, Objection, Precedent, ProposalDraft
from stillhouse.growth.planning import Brief
from stillhouse.growth.vetting import Compared, Comparer, Queue, screen
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.llm.protocol import Model
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.files import kind_and_name, text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content, Proposals
from stillhouse.progress import counted
from stillhouse.runs.pipeline import Pipeline, RunContext
from stillhouse.runs.steps import Step, StepKind
from stillhouse.store.lineage import note_drawn
from stillhouse.store.records import Record, make_id

LAYERS: dict[str, Layer] = {
    module.LAYER.name: module.LAYER
    for module in (reflection, insight, stocktake, rules, identity, amendment, corrections, regressions)
}


class GrowthConditions(Record):
    """A run can be resumed only while these are unchanged."""

    task: Task
    space: Space
    persona: dict[str, str]
    revoked: list[str]
    most_proposals: int
    queue: int
    budget: int


class GrowthSnapshot(GrowthConditions):
    briefs: list[Brief]
    counts: dict[str, int]
    """What planning passed over."""


class DraftStep(Step):
    layer: str
    brief: Brief
    persona: dict[str, str]
    precedents: list[Precedent]
    hint: str = ""


class DraftResult(Record):
    drafts: list[ProposalDraft | Objection] = []
    seen: list[str] = []
    """The files that the model was shown."""
    failure: str | None = None
    counts: dict[str, int]


def draft(step: DraftStep, model: Model) -> DraftResult:
    drafter = Drafter(Chat(model, step.task), step.brief, Persona.of(step.persona), step.precedents, step.hint)
    try:
        drafts = list(LAYERS[step.layer].draft(drafter))
        return DraftResult(drafts=drafts, seen=drafter.seen, counts=+drafter.chat.counts)
    except CallFailed as failure:
        return DraftResult(failure=str(failure), counts=+drafter.chat.counts)


DRAFT = StepKind("draft", DraftStep, draft)


class Decided(Record):
    """What came of one brief."""

    layer: str
    queue: int
    proposals: list[Content] = []
    parents: list[str] = []
    drawn: list[str] = []
    """What else the prompt held."""
    covers: list[str] = []
    failure: str | None = None
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        counts = Counter(self.counts)
        queue = Proposals(memory.database)
        if not self.proposals:
            queue.consider(self.layer, self.covers, None)
        for content in self.proposals:
            if queue.count_pending() >= self.queue:
                counts["dropped.queue_full"] += 1
                continue
            replaced = [text_node(change.before) for change in content.changes if change.before]
            drawn = [*self.drawn, *replaced]
            # The log keeps only the parents, so the audience of the rest is among them.
            queue.add(content, [*self.parents, *replaced, memory.audiences.of(*drawn).node])
            note_drawn(memory.database, content.id, drawn)
            queue.consider(self.layer, self.covers, content.id)
            counts[f"proposed.{content.kind}"] += 1
        return counts


@dataclass
class _Briefs:
    snapshot: GrowthSnapshot
    context: RunContext

    def __post_init__(self) -> None:
        self._persona = Persona.of(self.snapshot.persona)
        database = self.context.memory.database
        vectors = TextVectors(database, Embedder(self.context.journal, self.snapshot.space))
        self._comparer = Comparer(
            self.context.run.kind,
            Proposals(database),
            self.context.memory.audiences,
            vectors,
            self._persona,
            self.context.secrets,
        )

    def results(self) -> Iterator[Decided]:
        snapshot = self.snapshot
        allowed = self.snapshot.most_proposals
        yield Decided(layer=self.context.run.kind, queue=snapshot.queue, counts=snapshot.counts)
        for number in counted(self.context.progress, "Drafting proposals", range(len(snapshot.briefs))):
            brief = snapshot.briefs[number]
            queue = self.context.journal.read(
                ["queue", number], Queue, partial(self._comparer.queue, brief, snapshot.queue)
            )
            if min(queue.room, allowed) <= 0:
                counts = {"cases_left_for_later": len(snapshot.briefs) - number}
                yield Decided(layer=self.context.run.kind, queue=snapshot.queue, counts=counts)
                return
            task = snapshot.task.seeded(self.context.run.seed, number)
            step = DraftStep(
                task=task,
                layer=self.context.run.kind,
                brief=brief,
                persona=snapshot.persona,
                precedents=queue.precedents,
            )
            decided = self._decide(step, allowed)
            yield decided
            allowed -= len(decided.proposals)

    def _decide(self, step: DraftStep, allowed: int) -> Decided:
        counts = Counter(cases=1)
        result, verdicts = self._attempt(step, counts)
        objections = [verdict for verdict in verdicts if isinstance(verdict, Objection)]
        if objections and len(objections) == len(verdicts) and objections[0].hint:
            counts["second_tries"] += 1
            step = self._corrected(step, objections[0])
            result, verdicts = self._attempt(step, counts)
        proposals: list[Content] = []
        for verdict in verdicts:
            taken = {change.path for content in proposals for change in content.changes}
            if isinstance(verdict, Objection):
                counts[f"dropped.{verdict.name}"] += 1
            elif len(proposals) == allowed or verdict.changes[0].path in taken:
                counts["dropped.one_too_many"] += 1
            else:
                proposals.append(verdict)
        counts.update(failed_calls=bool(result.failure), nothing_to_propose=not (verdicts or result.failure))
        texts = self.snapshot.persona
        brief = step.brief
        sources = [*(item.id for item in brief.evidence), *brief.held_out]
        # It is asked again later if the call failed, or if what stood in the way can pass.
        is_settled = proposals or not (
            result.failure or counts["dropped.already_waiting"] or counts["dropped.does_not_fit"]
        )
        return Decided(
            layer=step.layer,
            queue=self.snapshot.queue,
            proposals=proposals,
            parents=[text_node(texts[name]) if name in texts else name for name in sources],
            drawn=[
                *brief.drawn,
                *(text_node(texts[path]) for path in result.seen),
                *(it.id for it in step.precedents),
                *(Reader.OWNER.node for it in step.precedents if it.status == "rejected"),
            ],
            covers=brief.covers if is_settled else [],
            failure=result.failure,
            counts=+counts,
        )

    def _attempt(self, step: DraftStep, counts: Counter[str]) -> tuple[DraftResult, list[Content | Objection]]:
        [result] = self.context.journal.steps(DRAFT, [step])
        counts.update(result.counts)
        return result, [item if isinstance(item, Objection) else self._vet(item, step) for item in result.drafts]

    def _corrected(self, step: DraftStep, objection: Objection) -> DraftStep:
        brief = step.brief
        if objection.target in [skill.path for skill in self._persona.skills]:
            brief = brief.model_copy(update={"files": [objection.target], "target": objection.target})
        return step.model_copy(update={"brief": brief, "hint": objection.hint})

    def _vet(self, item: ProposalDraft, step: DraftStep) -> Content | Objection:
        brief = step.brief
        persona = self._persona
        compared = Compared()
        if step.layer != "regressions":  # That brings back only what the owner once had.
            objection = screen(item, brief, persona, step.task.prompts.values(), self.snapshot.budget)
            if objection:
                return objection
            compared = self.context.journal.read(
                [step.task.seed, item], Compared, partial(self._comparer.compare, item, brief)
            )
        if compared.objection:
            return compared.objection
        tokens = [sum(side.tokens_by_path().values()) for side in (persona, persona.changed(item.changes))]
        return Content(
            id=make_id("prop", step.task.seed, item),
            kind=kind_and_name(item.changes[0].path)[0],
            layer=step.layer,
            run_id=self.context.run.id,
            created_at=self.context.run.clock,
            title=item.title,
            reason=f"{brief.verdict} {item.reason}".strip() or "The model gave no reason.",
            changes=item.changes,
            evidence=tuple(it.model_copy(update={"is_cited": it.id in item.cites}) for it in brief.evidence),
            tokens_added=tokens[1] - tokens[0],
            moved=compared.moved,
        )


def _grow(snapshot: GrowthSnapshot, context: RunContext) -> Iterator[Decided]:
    return _Briefs(snapshot, context).results()


GROWTH = {
    layer: Pipeline(layer, version=4, snapshot_type=GrowthSnapshot, work=_grow, steps=(DRAFT,), resumes=True)
    for layer in LAYERS
}
