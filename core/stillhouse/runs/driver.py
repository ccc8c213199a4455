"""Drives any pipeline: resumes or begins its run, and commits its results in order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from stillhouse.errors import Cancelled, Notify
from stillhouse.llm.protocol import Model
from stillhouse.memory.memory import Memory
from stillhouse.progress import Progress, no_progress
from stillhouse.runs.journal import Journal
from stillhouse.runs.pipeline import AnyResult, Pipeline, RunContext
from stillhouse.runs.runs import AnySnapshot, Run, Runs
from stillhouse.runs.steps import Background
from stillhouse.store.database import Database
from stillhouse.store.records import Record

_under_way: defaultdict[Path, set[str]] = defaultdict(set)


def under_way(database: Database) -> set[str]:
    """This process's runs in that home, which are stored as abandoned only in case of a crash."""
    return _under_way[database.path.resolve()]


@dataclass
class Driver:
    """One for each command. It adds up what that command spent and did."""

    memory: Memory
    model: Model
    secrets: Sequence[str]
    clock: Callable[[], datetime]
    notify: Notify
    background: Background | None
    """None if someone is waiting."""
    promised_id: str | None = None
    """For the first new run, where a client was given an id before the run could be planned."""
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def runs(self) -> Runs:
        return Runs(self.memory.database)

    def begin(self, pipeline: Pipeline[AnySnapshot, AnyResult], snapshot: AnySnapshot) -> Run:
        return self.runs.begin(pipeline.kind, pipeline.version, snapshot, self.clock(), self.promised_id)

    def resumable(
        self,
        pipeline: Pipeline[AnySnapshot, AnyResult],
        conditions: Record,
        has_inputs: Callable[[AnySnapshot], bool] = lambda _: True,
    ) -> tuple[Run, AnySnapshot] | None:
        """The broken run of this kind. It is abandoned if the world has moved on, or a bad setting would bind us."""
        run = self.runs.unfinished(pipeline.kind)
        if run is None:
            return None
        if run.version == pipeline.version:
            snapshot = self.runs.snapshot(run, pipeline.snapshot_type)
            if all(getattr(snapshot, name) == value for name, value in conditions) and has_inputs(snapshot):
                self.notify(f"Resuming {run.id}, which was interrupted.")
                return run, snapshot
        self.runs.end(run, "abandoned")
        self.notify(
            f"{run.id} was interrupted, and its models, settings, Markdown or episodes have changed since. "
            "What it learned is kept, and a new run takes the rest."
        )
        return None

    def execute(
        self,
        pipeline: Pipeline[AnySnapshot, AnyResult],
        run: Run,
        snapshot: AnySnapshot,
        progress: Progress,
        on_result: Callable[[AnyResult], None],
    ) -> None:
        """A run has failed if it counts a failed call. If the pipeline raises, the run stays to be resumed."""
        database = self.memory.database
        journal = Journal(database, run.id, self.model, self.background)
        context = RunContext(run, journal, self.memory, self.secrets, progress)
        committed = len(self.runs.commits(run))
        try:
            for number, result in enumerate(pipeline.work(snapshot, context)):
                on_result(result)
                if number >= committed:
                    with self.runs.committing(run, number, result):
                        counts = result.apply(self.memory)
                        database.count(counts, run=run.id)
                    self.counts.update(counts)
        except Cancelled:
            self.runs.end(run, "cancelled")
            raise
        failed = any(name.endswith("failed_calls") for name in database.counts(run=run.id))
        self.runs.end(run, "failed" if failed else "finished")
        self.counts.update(journal.spent)

    def once(
        self, pipeline: Pipeline[AnySnapshot, AnyResult], snapshot: AnySnapshot, progress: Progress = no_progress
    ) -> AnyResult:
        """For work that has one result, and that nobody would want resumed later."""
        with self.memory.database.transaction():
            run = self.begin(pipeline, snapshot)
            self.runs.end(run, "abandoned")  # In case of a crash.
        results: list[AnyResult] = []
        under_way(self.memory.database).add(run.id)
        try:
            self.execute(pipeline, run, snapshot, progress, results.append)
        except Cancelled:
            raise
        except Exception:
            self.runs.end(run, "failed")
            raise
        finally:
            under_way(self.memory.database).discard(run.id)
            if pipeline.forgets_failures and not results:
                with self.memory.database.transaction():
                    self.runs.erase([run.id])
        return results[0]
