"""The distill pipeline: sift, read, evolve. A snapshot and a journal always give the same results, in one order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from stillhouse.distill.echoes import EchoFinder, blanked
from stillhouse.distill.evolution import JUDGE, Judged, JudgeStep, room_for_pairs, weigh
from stillhouse.distill.extraction import Extracted, Extractor, Unlearned
from stillhouse.distill.packing import pack
from stillhouse.distill.pairing import Agenda, make_agenda
from stillhouse.distill.reading import READ, ReadStep, room_in
from stillhouse.distill.sifting import NoiseGate, Sifted, sift
from stillhouse.errors import DamagedState
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.llm.fitness import Fitness
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.progress import counted
from stillhouse.runs.pipeline import Pipeline, RunContext
from stillhouse.store.home import REPAIR
from stillhouse.store.records import Record
from stillhouse.store.settings import DistillSettings, EvolveSettings
from stillhouse.text.sentences import sentences

FAILED_STEPS_BEFORE_STOPPING = 5
SIFT_BATCH = 50


class DistillConditions(Record):
    """A run can be resumed only while these are unchanged."""

    model: ChatModel
    space: Space
    settings: DistillSettings
    evolve: EvolveSettings
    prompts: dict[str, str]
    persona: dict[str, str]
    """Only to recognise its echoes: the model reads episodes without the character's values."""
    gate: NoiseGate
    revoked: list[str]
    fitness: Fitness


class DistillSnapshot(DistillConditions):
    inputs: list[Unread]
    only_pattern: int | None = None
    """Evolve this pattern, and not the whole queue."""


class Counted(Record):
    counts: dict[str, int]
    judged: list[int] = []

    def apply(self, memory: Memory) -> Counter[str]:
        memory.patterns.mark_judged(self.judged)
        return Counter(self.counts)


DistillResult = Sifted | Extracted | Unlearned | Judged | Counted


@dataclass
class _Stages:
    snapshot: DistillSnapshot
    context: RunContext
    episodes: Mapping[str, Logged]

    def results(self) -> Iterator[DistillResult]:
        """Each result is committed before the next is worked out, so later steps see what earlier ones learned."""
        readable = dict(self.episodes)
        for sifted in self._sift():
            yield sifted
            readable |= {name: blanked(readable[name], spans) for name, spans in sifted.blanks.items()}
            for name in (*sifted.emptied, *sifted.noise):
                del readable[name]
        yield from self._read(readable)
        if self.snapshot.evolve.comparisons:
            yield from self._evolve()

    def _sift(self) -> Iterator[Sifted]:
        snapshot = self.snapshot
        inputs = self.snapshot.inputs
        own_words = [s for text in (*snapshot.prompts.values(), *snapshot.persona.values()) for s in sentences(text)]
        finder = EchoFinder(self.context.memory.patterns, own_words)
        embedder = Embedder(self.context.journal, snapshot.space)
        for start in counted(self.context.progress, "Sifting episodes", range(0, len(inputs), SIFT_BATCH)):
            batch = inputs[start : start + SIFT_BATCH]
            yield sift(
                batch, self.episodes, snapshot.gate, finder, self.context.journal, embedder, self.context.run.clock
            )

    def _read(self, readable: Mapping[str, Logged]) -> Iterator[DistillResult]:
        snapshot = self.snapshot
        journal = self.context.journal
        task = Task.of(snapshot.model, snapshot.settings, snapshot.prompts)
        extractor = Extractor(self.context, Embedder(journal, snapshot.space), readable)
        unread = ((readable[item.episode], item) for item in snapshot.inputs if item.episode in readable)
        batches = pack(unread, room_in(task, snapshot.settings))
        failed_in_a_row = 0
        least_worth = snapshot.settings.least_worth
        steps = [
            ReadStep(task=task.seeded(self.context.run.seed, "read", n), pieces=batch, least_worth=least_worth)
            for n, batch in enumerate(batches)
        ]
        with closing(journal.steps(READ, steps)) as results:
            for number in counted(self.context.progress, "Reading episodes", range(len(steps))):
                if failed_in_a_row == FAILED_STEPS_BEFORE_STOPPING:  # The model is at fault, so spare the hours.
                    yield Counted(counts={"steps_not_tried": len(steps) - number})
                    return
                result = next(results)
                yield Counted(counts=result.counts)
                for reading in result.readings:
                    yield extractor.extract(reading, steps[number].task)
                failed_in_a_row = failed_in_a_row + 1 if all(reading.failure for reading in result.readings) else 0

    def _evolve(self) -> Iterator[DistillResult]:
        snapshot = self.snapshot
        now = self.context.run.clock
        task = Task.of(snapshot.model, snapshot.evolve, snapshot.prompts)

        def plan() -> Agenda:
            queue = [snapshot.only_pattern] if snapshot.only_pattern else self.context.memory.patterns.unjudged()
            return make_agenda(
                self.context.memory, snapshot.space, queue, snapshot.evolve.comparisons, room_for_pairs(task), now
            )

        agenda = self.context.journal.read("agenda", Agenda, plan)
        answered = set[str]()
        steps = [
            JudgeStep(task=task.seeded(self.context.run.seed, "judge", n), pairs=p)
            for n, p in enumerate(agenda.batches)
        ]
        with closing(self.context.journal.steps(JUDGE, steps)) as results:
            for number in counted(self.context.progress, "Comparing patterns", range(len(steps))):
                result = next(results)
                yield Counted(counts=result.counts)
                for judgement in result.judgements:
                    yield weigh(judgement, steps[number].task, snapshot.space, now, snapshot.fitness)
                    if not judgement.failure:
                        answered.add(judgement.pair.key)
        judged = [number for number, pairs in agenda.awaited.items() if answered.issuperset(pairs)]
        yield Counted(counts=agenda.counts, judged=judged)


def load_inputs(memory: Memory, inputs: Sequence[Unread]) -> dict[str, Logged]:
    """The episodes whose records are intact."""
    found = filter(None, (memory.episodes.load(item.episode) for item in inputs))
    return {logged.id: logged for logged in found}


def _distill(snapshot: DistillSnapshot, context: RunContext) -> Iterator[DistillResult]:
    episodes = load_inputs(context.memory, snapshot.inputs)
    if len(episodes) != len(snapshot.inputs):
        raise DamagedState(f"An episode that {context.run.id} read is missing or altered. {REPAIR}")
    return _Stages(snapshot, context, episodes).results()


DISTILL = Pipeline(
    "distill", version=6, snapshot_type=DistillSnapshot, work=_distill, steps=(READ, JUDGE), resumes=True
)
EVOLVE = replace(DISTILL, kind="evolve", resumes=False)
"""For one note, which stays in distill's queue if its run breaks off."""
