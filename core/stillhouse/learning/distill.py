"""The distill pipeline. Given a snapshot and a journal it always yields the same results, in the same order."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from stillhouse.learning.extraction import Extracted, Extractor, Unlearned
from stillhouse.learning.packing import Piece, pack
from stillhouse.learning.reading import ReadStep, read, room_in
from stillhouse.llm.chat import ChatModel, Task
from stillhouse.llm.embedding import Embedder, Space
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.runs.journal import Journal
from stillhouse.runs.progress import Progress
from stillhouse.runs.runs import Run
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import DistillSettings, Sampling

KIND = "distill"
VERSION = 1
FAILED_STEPS_BEFORE_STOPPING = 5


class Conditions(Record):
    """A run can be resumed only while these are unchanged."""

    model: ChatModel
    space: Space
    settings: DistillSettings
    prompts: dict[str, str]


class Snapshot(Conditions):
    inputs: list[Unread]


class Counted(Record):
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        return Counter(self.counts)


Result = Extracted | Unlearned | Counted


def make_task(model: ChatModel, sampling: Sampling, prompts: dict[str, str], seed: str = "") -> Task:
    only_sampling = Sampling(**sampling.model_dump(include=set(Sampling.model_fields)))
    return Task(model=model, sampling=only_sampling, prompts=prompts, seed=seed)


def plan(
    task: Task, settings: DistillSettings, inputs: Sequence[Unread], episodes: Mapping[str, Logged]
) -> list[list[Piece]]:
    return pack(((episodes[item.episode], item) for item in inputs), room_in(task, settings))


def pipeline(
    run: Run,
    snapshot: Snapshot,
    journal: Journal,
    memory: Memory,
    episodes: Mapping[str, Logged],
    secrets: Sequence[str],
    progress: Progress,
) -> Iterator[Result]:
    """Each result is committed before the next is worked out, so later steps see what earlier ones learned."""
    task = make_task(snapshot.model, snapshot.settings, snapshot.prompts)
    extractor = Extractor(run, journal, memory, Embedder(journal, snapshot.space), episodes, secrets)
    batches, failed_in_a_row = plan(task, snapshot.settings, snapshot.inputs, episodes), 0
    for number, pieces in enumerate(batches):
        progress("Reading episodes", number, len(batches))
        if failed_in_a_row == FAILED_STEPS_BEFORE_STOPPING:  # The model is at fault, so spare the hours.
            yield Counted(counts={"steps_not_tried": len(batches) - number})
            return
        step = ReadStep(task=task.model_copy(update={"seed": digest([run.seed, number])}), pieces=pieces)
        result = read(step, journal)
        yield Counted(counts=result.counts)
        for reading in result.readings:
            yield extractor.extract(reading, step.task)
        failed_in_a_row = failed_in_a_row + 1 if all(reading.failure for reading in result.readings) else 0
    progress("Reading episodes", len(batches), len(batches))
