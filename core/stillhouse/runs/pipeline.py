"""A pipeline is declared once. Running, resuming, replaying, the schedule and the workers all read that declaration."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from stillhouse.memory.memory import Memory
from stillhouse.progress import Progress, no_progress
from stillhouse.runs.journal import Journal
from stillhouse.runs.runs import AnySnapshot, Run, Runs
from stillhouse.runs.steps import StepKind


class Result(Protocol):
    def apply(self, memory: Memory, /) -> Counter[str]:
        """Make the result's changes, and return what is to be counted."""
        ...


AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True)
class RunContext:
    """What a pipeline has besides its snapshot. It may read `memory` only through the journal."""

    run: Run
    journal: Journal
    memory: Memory
    secrets: Sequence[str] = ()
    progress: Progress = no_progress


@dataclass(frozen=True)
class Pipeline(Generic[AnySnapshot, AnyResult]):
    kind: str
    """What `runs` shows. It is stored in homes, so it never changes."""
    version: int
    """Raise it whenever the same snapshot and journal would give another result."""
    snapshot_type: type[AnySnapshot]
    work: Callable[[AnySnapshot, RunContext], Iterable[AnyResult]]
    """Each result is committed before the next is worked out."""
    steps: tuple[StepKind[Any, Any], ...] = ()
    """Those that it may hand to workers."""
    resumes: bool = False
    """Whether the schedule takes up a run of it that broke off."""
    forgets_failures: bool = False
    """Its snapshot holds new words. If it breaks off they get no episode, by which `erase` could name them."""

    def replay(self, run: Run, memory: Memory) -> Iterator[AnyResult]:
        """From the journal alone. It raises NotRecorded where it leaves the path that the run took."""
        snapshot = Runs(memory.database).snapshot(run, self.snapshot_type)
        journal = Journal(memory.database, run.id, model=None)
        yield from self.work(snapshot, RunContext(run, journal, memory))


def one_result(
    work: Callable[[AnySnapshot, RunContext], AnyResult],
) -> Callable[[AnySnapshot, RunContext], list[AnyResult]]:
    """For a pipeline that commits all that it did at once."""
    return lambda snapshot, context: [work(snapshot, context)]
