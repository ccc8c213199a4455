"""The distill pipeline: sift, read, evolve. A snapshot and a journal always give the same results, in one order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass

from stillhouse.learning.echoes import EchoFinder, blanked
from stillhouse.learning.evolution import Judged, JudgeStep, judge, room_for_pairs, weigh
from stillhouse.learning.extraction import Extracted, Extractor, Unlearned
from stillhouse.learning.packing import pack
from stillhouse.learning.pairing import Agenda, make_agenda
from stillhouse.learning.reading import ReadStep, read, room_in
from stillhouse.learning.sifting import Gate, Sifted, sift
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.runs.journal import Journal
from stillhouse.runs.progress import Progress, counted
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record
from stillhouse.store.settings import DistillSettings, EvolveSettings
from stillhouse.text.sentences import sentences

VERSION = 1
FAILED_STEPS_BEFORE_STOPPING = 5
SIFT_BATCH = 50


class Conditions(Record):
    """A run can be resumed only while these are unchanged."""

    model: ChatModel
    space: Space
    settings: DistillSettings
    evolve: EvolveSettings
    prompts: dict[str, str]
    persona: dict[str, str]
    """Only to recognise its echoes: the model reads episodes without the character's values."""
    gate: Gate
    revoked: list[str]


class Snapshot(Conditions):
    inputs: list[Unread]
    only_pattern: int | None = None
    """Evolve this pattern, and not the whole queue."""


class Counted(Record):
    counts: dict[str, int]
    judged: list[int] = []

    def apply(self, memory: Memory) -> Counter[str]:
        memory.patterns.mark_judged(self.judged)
        return Counter(self.counts)


Result = Sifted | Extracted | Unlearned | Judged | Counted


@dataclass
class Pipeline:
    """It reads `memory` only through the journal."""

    run: Run
    snapshot: Snapshot
    journal: Journal
    memory: Memory
    episodes: Mapping[str, Logged]
    secrets: Sequence[str]
    progress: Progress

    def results(self) -> Iterator[Result]:
        """Each result is committed before the next is worked out, so later steps see what earlier ones learned."""
        readable = dict(self.episodes)
        for sifted in self._sift():
            yield sifted
            readable |= {name: blanked(readable[name], spans) for name, spans in sifted.echo_spans.items()}
            for name in (*sifted.echoes, *sifted.noise):
                del readable[name]
        yield from self._read(readable)
        if self.snapshot.evolve.calls:
            yield from self._evolve()

    def _sift(self) -> Iterator[Sifted]:
        snapshot, inputs = self.snapshot, self.snapshot.inputs
        own_words = [s for text in (*snapshot.prompts.values(), *snapshot.persona.values()) for s in sentences(text)]
        finder, embedder = EchoFinder(self.memory.patterns, own_words), Embedder(self.journal, snapshot.space)
        for start in counted(self.progress, "Sifting episodes", range(0, len(inputs), SIFT_BATCH)):
            batch = inputs[start : start + SIFT_BATCH]
            yield sift(batch, self.episodes, snapshot.gate, finder, self.journal, embedder, self.run.clock)

    def _read(self, readable: Mapping[str, Logged]) -> Iterator[Result]:
        snapshot, journal = self.snapshot, self.journal
        task = Task.of(snapshot.model, snapshot.settings, snapshot.prompts)
        extractor = Extractor(self.run, journal, self.memory, Embedder(journal, snapshot.space), readable, self.secrets)
        unread = ((readable[item.episode], item) for item in snapshot.inputs if item.episode in readable)
        batches, failed_in_a_row = pack(unread, room_in(task, snapshot.settings)), 0
        steps = [ReadStep(task=task.seeded(self.run.seed, "read", n), pieces=batch) for n, batch in enumerate(batches)]
        with closing(journal.steps(read, steps)) as results:
            for number in counted(self.progress, "Reading episodes", range(len(steps))):
                if failed_in_a_row == FAILED_STEPS_BEFORE_STOPPING:  # The model is at fault, so spare the hours.
                    yield Counted(counts={"steps_not_tried": len(steps) - number})
                    return
                result = next(results)
                yield Counted(counts=result.counts)
                for reading in result.readings:
                    yield extractor.extract(reading, steps[number].task)
                failed_in_a_row = failed_in_a_row + 1 if all(reading.failure for reading in result.readings) else 0

    def _evolve(self) -> Iterator[Result]:
        snapshot, now = self.snapshot, self.run.clock
        task = Task.of(snapshot.model, snapshot.evolve, snapshot.prompts)

        def plan() -> Agenda:
            queue = [snapshot.only_pattern] if snapshot.only_pattern else self.memory.patterns.unjudged()
            return make_agenda(self.memory, snapshot.space, queue, snapshot.evolve.calls, room_for_pairs(task), now)

        agenda, answered = self.journal.read("agenda", Agenda, plan), set[str]()
        steps = [JudgeStep(task=task.seeded(self.run.seed, "judge", n), pairs=p) for n, p in enumerate(agenda.calls)]
        with closing(self.journal.steps(judge, steps)) as results:
            for number in counted(self.progress, "Comparing patterns", range(len(steps))):
                result = next(results)
                yield Counted(counts=result.counts)
                for judgement in result.judgements:
                    yield weigh(judgement, steps[number].task, snapshot.space, now)
                    answered.update(pair.key for pair in judgement.pairs if not judgement.failure)
        judged = [number for number, pairs in agenda.awaited.items() if answered.issuperset(pairs)]
        yield Counted(counts=agenda.counts, judged=judged)
