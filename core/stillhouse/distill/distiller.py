"""Resumes a broken distill, plans a new one, and reports on both."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from stillhouse.distill.backlog import in_turn
from stillhouse.distill.evolution import Judged
from stillhouse.distill.extraction import Unlearned
from stillhouse.distill.pipeline import DISTILL, EVOLVE, DistillConditions, DistillResult, DistillSnapshot
from stillhouse.progress import Progress
from stillhouse.runs.driver import Driver
from stillhouse.runs.pipeline import Pipeline
from stillhouse.runs.report import Report
from stillhouse.runs.runs import Run
from stillhouse.store.home import REPAIR

DAMAGED = f"The episode's record in the log is missing or altered. {REPAIR}"


class DistillReport(Report):
    episodes: int = 0
    patterns_added: int = 0
    patterns_supported: int = 0
    carried_over: int = 0
    """Patterns that still wait to be compared with their neighbours."""
    archived: int = 0
    evolution_failure: str | None = None

    def troubles(self) -> list[str]:
        found = [f"{count} episode(s) stay undistilled. {reason}" for reason, count in self.failures.items()]
        if self.evolution_failure:
            found.append(f"Some patterns could not be compared. {self.evolution_failure}")
        return [*found, "`stillhouse distill` tries them again."] if found else []


@dataclass
class Distiller:
    driver: Driver
    conditions: DistillConditions
    progress: Progress
    _failures: dict[str, str] = field(default_factory=dict)
    _evolution_failure: str | None = None

    def distill(self, since: datetime | None, most_imported: int | None) -> DistillReport:
        """`most_imported` is for a run that nobody asked for. That reads no documents, since excerpts find those."""
        memory = self.driver.memory
        resumed, covered = self._resume()
        unread = memory.episodes.unread(
            since=since, gate=self.conditions.gate.key, with_documents=most_imported is None
        )
        inputs = []
        left = [item for item in unread if item.episode not in covered]
        if most_imported is not None and resumed:
            most_imported = max(most_imported - len(covered), 0)
        for item in in_turn(left, memory.imports.unread(), self.driver.clock(), most_imported):
            if memory.episodes.load(item.episode):
                inputs.append(item)
            else:
                memory.episodes.mark_failed(item.episode, DAMAGED)
                self._failures[item.episode] = DAMAGED
        if inputs or (resumed is None and self.conditions.evolve.comparisons and memory.patterns.unjudged()):
            run = self._begin(DISTILL, DistillSnapshot(**dict(self.conditions), inputs=inputs))
            return self._report(run, resumed)
        return self._report(resumed, resumed)

    def evolve(self, pattern: int) -> DistillReport:
        """Compare one pattern with its neighbours."""
        self.driver.runs.abandon(EVOLVE.kind)
        run = self._begin(EVOLVE, DistillSnapshot(**dict(self.conditions), inputs=[], only_pattern=pattern))
        return self._report(run, None)

    def _resume(self) -> tuple[Run | None, set[str]]:
        def has_inputs(snapshot: DistillSnapshot) -> bool:
            return all(self.driver.memory.episodes.load(item.episode) for item in snapshot.inputs)

        broken = self.driver.resumable(DISTILL, self.conditions, has_inputs)
        if broken is None:
            return None, set()
        run, snapshot = broken
        self.driver.execute(DISTILL, run, snapshot, self.progress, self._note_failure)
        return run, {item.episode for item in snapshot.inputs}

    def _begin(self, pipeline: Pipeline[DistillSnapshot, DistillResult], snapshot: DistillSnapshot) -> Run:
        run = self.driver.begin(pipeline, snapshot)
        self.driver.execute(pipeline, run, snapshot, self.progress, self._note_failure)
        return run

    def _note_failure(self, result: DistillResult) -> None:
        if isinstance(result, Unlearned):
            self._failures |= dict.fromkeys(result.episodes, result.reason)
        elif isinstance(result, Judged) and result.judgement.failure:
            self._evolution_failure = result.judgement.failure

    def _report(self, run: Run | None, resumed: Run | None) -> DistillReport:
        return DistillReport.of(
            self.driver.counts,
            run_id=run and run.id,
            resumed=resumed and resumed.id,
            evolution_failure=self._evolution_failure,
            failures=Counter(self._failures.values()),
        )
