"""The `distill` command: resumes a broken run, and plans a new one."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from stillhouse.learning.distill import VERSION, Conditions, Pipeline, Result, Snapshot
from stillhouse.learning.evolution import Judged
from stillhouse.learning.extraction import Unlearned
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.runs.driver import Driver
from stillhouse.runs.journal import Journal
from stillhouse.runs.progress import Progress
from stillhouse.runs.report import Report
from stillhouse.runs.runs import Run

DISTILL = "distill"
EVOLVE = "evolve"
DAMAGED = "The episode's record in the log is missing or altered. Run `stillhouse verify`."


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
    memory: Memory
    driver: Driver
    conditions: Conditions
    secrets: Sequence[str]
    progress: Progress
    _failures: dict[str, str] = field(default_factory=dict)
    _evolution_failure: str | None = None

    def distill(self, since: datetime | None) -> DistillReport:
        resumed, covered = self._resume()
        unread = self.memory.episodes.unread(since=since, gate=self.conditions.gate.key)
        inputs = [item for item in unread if item.episode not in covered]
        episodes = load(self.memory, inputs)
        for damaged in (item.episode for item in inputs if item.episode not in episodes):
            self.memory.episodes.mark_failed(damaged, DAMAGED)
            self._failures[damaged] = DAMAGED
        run = resumed
        if episodes or (resumed is None and self.conditions.evolve.calls and self.memory.patterns.unjudged()):
            snapshot = Snapshot(**dict(self.conditions), inputs=[item for item in inputs if item.episode in episodes])
            run = self.driver.begin(DISTILL, VERSION, snapshot)
            self._execute(run, snapshot, episodes)
        return self._report(run, resumed)

    def evolve(self, pattern: int) -> DistillReport:
        """Compare one pattern with its neighbours. If that breaks off, the pattern stays in distill's queue."""
        if broken := self.driver.runs.unfinished(EVOLVE):
            self.driver.runs.end(broken, "abandoned")
        snapshot = Snapshot(**dict(self.conditions), inputs=[], only_pattern=pattern)
        run = self.driver.begin(EVOLVE, VERSION, snapshot)
        self._execute(run, snapshot, {})
        return self._report(run, None)

    def _resume(self) -> tuple[Run | None, set[str]]:
        def has_inputs(snapshot: Snapshot) -> bool:
            return len(load(self.memory, snapshot.inputs)) == len(snapshot.inputs)

        if (broken := self.driver.resumable(DISTILL, VERSION, Snapshot, self.conditions, has_inputs)) is None:
            return None, set()
        run, snapshot = broken
        self._execute(run, snapshot, episodes := load(self.memory, snapshot.inputs))
        return run, set(episodes)

    def _execute(self, run: Run, snapshot: Snapshot, episodes: Mapping[str, Logged]) -> None:
        def results(journal: Journal) -> Iterator[Result]:
            for result in Pipeline(
                run, snapshot, journal, self.memory, episodes, self.secrets, self.progress
            ).results():
                if isinstance(result, Unlearned):
                    self._failures |= dict.fromkeys(result.episodes, result.reason)
                elif isinstance(result, Judged) and result.judgement.failure:
                    self._evolution_failure = result.judgement.failure
                yield result

        self.driver.execute(run, results)

    def _report(self, run: Run | None, resumed: Run | None) -> DistillReport:
        return DistillReport.of(
            self.driver.counts,
            run_id=run and run.id,
            resumed=resumed and resumed.id,
            evolution_failure=self._evolution_failure,
            failures=Counter(self._failures.values()),
        )


def load(memory: Memory, inputs: Sequence[Unread]) -> dict[str, Logged]:
    """The episodes whose records are intact."""
    return {item.episode: logged for item in inputs if (logged := memory.episodes.load(item.episode))}
