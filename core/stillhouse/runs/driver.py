"""Drives any pipeline: resumes or begins its run, and commits its results in order."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol, TypeVar

from stillhouse.errors import Cancelled, Notify
from stillhouse.llm.protocol import Model
from stillhouse.runs.journal import Journal
from stillhouse.runs.runs import Run, Runs, Snapshot
from stillhouse.runs.steps import Background
from stillhouse.store.database import Database
from stillhouse.store.records import Record


class Result(Protocol):
    def apply(self, store: Any, /) -> Counter[str]:
        """Make the result's changes, and return what is to be counted."""
        ...


Outcome = TypeVar("Outcome", bound=Result)

UNDER_WAY: set[str] = set()
"""This process's runs that are stored as abandoned only in case of a crash."""


@dataclass
class Driver:
    """One for each command. It adds up what that command spent and did."""

    database: Database
    store: object
    """What the results are applied to."""
    model: Model
    clock: Callable[[], datetime]
    notify: Notify
    background: Background | None
    """None if someone is waiting."""
    promised_id: str | None = None
    """For the first new run, where a client was given an id before the run could be planned."""
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def runs(self) -> Runs:
        return Runs(self.database)

    def begin(self, kind: str, version: int, snapshot: Record) -> Run:
        return self.runs.begin(kind, version, snapshot, self.clock(), self.promised_id)

    def resumable(
        self,
        kind: str,
        version: int,
        snapshot_type: type[Snapshot],
        conditions: Record,
        has_inputs: Callable[[Snapshot], bool] = lambda _: True,
    ) -> tuple[Run, Snapshot] | None:
        """The broken run of this kind. It is abandoned if the world has moved on, or a bad setting would bind us."""
        if (run := self.runs.unfinished(kind)) is None:
            return None
        if run.version == version:
            snapshot = self.runs.snapshot(run, snapshot_type)
            if all(getattr(snapshot, name) == value for name, value in conditions) and has_inputs(snapshot):
                self.notify(f"Resuming {run.id}, which was interrupted.")
                return run, snapshot
        self.runs.end(run, "abandoned")
        self.notify(
            f"{run.id} was interrupted, and its models, settings, Markdown or episodes have changed since. "
            "What it learned is kept, and a new run takes the rest."
        )
        return None

    def execute(self, run: Run, pipeline: Callable[[Journal], Iterable[Result]]) -> None:
        """A run has failed if it counts a failed call. If the pipeline raises, the run stays to be resumed."""
        runs, journal = self.runs, Journal(self.database, run.id, self.model, self.background)
        committed = len(runs.commits(run))
        try:
            for number, result in enumerate(pipeline(journal)):
                if number >= committed:
                    with runs.committing(run, number, result):
                        counts = result.apply(self.store)
                        self.database.count(counts, run=run.id)
                    self.counts.update(counts)
        except Cancelled:
            runs.end(run, "cancelled")
            raise
        failed = any(name.endswith("failed_calls") for name in self.database.counts(run=run.id))
        runs.end(run, "failed" if failed else "finished")
        self.counts.update(journal.spent)

    def once(self, kind: str, version: int, snapshot: Record, work: Callable[[Run, Journal], Outcome]) -> Outcome:
        """For work that someone is waiting for, and that nobody would want resumed later."""
        with self.database.transaction():
            run = self.begin(kind, version, snapshot)
            self.runs.end(run, "abandoned")  # In case of a crash.
        results: list[Outcome] = []

        def kept(journal: Journal) -> list[Outcome]:
            results.append(work(run, journal))
            return results

        UNDER_WAY.add(run.id)
        try:
            self.execute(run, kept)
        except Exception:
            self.runs.end(run, "failed")
            raise
        finally:
            UNDER_WAY.discard(run.id)
        return results[0]
