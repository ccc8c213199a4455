"""The `distill` command: resumes a broken run, plans a new one, and commits their results."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from stillhouse.errors import Notify
from stillhouse.learning.distill import VERSION, Conditions, Pipeline, Snapshot
from stillhouse.learning.evolution import Judged
from stillhouse.learning.extraction import Unlearned
from stillhouse.llm.protocol import Model
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.runs.journal import Journal
from stillhouse.runs.progress import Progress
from stillhouse.runs.runs import Run, Runs
from stillhouse.store.records import Record

DISTILL = "distill"
EVOLVE = "evolve"
DAMAGED = "The episode's record in the log is missing or altered. Run `stillhouse verify`."


class DistillReport(Record):
    """What one command did. Work that a broken run had already committed is not counted again."""

    run_id: str | None = None
    """None if there was nothing to do."""
    resumed: str | None = None
    episodes: int = 0
    model_calls: int = 0
    calls_reused: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    patterns_added: int = 0
    patterns_supported: int = 0
    carried_over: int = 0
    """Patterns that still wait to be compared with their neighbours."""
    archived: int = 0
    evolution_failure: str | None = None
    dropped: dict[str, int] = {}
    failures: dict[str, int] = {}
    """How many episodes stay undistilled, by reason."""
    counts: dict[str, int] = {}
    """Every other count."""


@dataclass
class Distiller:
    memory: Memory
    model: Model
    conditions: Conditions
    secrets: Sequence[str]
    clock: Callable[[], datetime]
    notify: Notify
    progress: Progress
    _counts: Counter[str] = field(default_factory=Counter)
    _failures: dict[str, str] = field(default_factory=dict)
    _evolution_failure: str | None = None

    def distill(self, since: datetime | None) -> DistillReport:
        runs = Runs(self.memory.database)
        resumed, covered = self._resume(runs)
        unread = self.memory.episodes.unread(since=since, gate=self.conditions.gate.key)
        inputs = [item for item in unread if item.episode not in covered]
        episodes = load(self.memory, inputs)
        for damaged in (item.episode for item in inputs if item.episode not in episodes):
            self.memory.episodes.mark_failed(damaged, DAMAGED)
            self._failures[damaged] = DAMAGED
        run = resumed
        if episodes or (resumed is None and self.conditions.evolve.calls and self.memory.patterns.unjudged()):
            snapshot = Snapshot(**dict(self.conditions), inputs=[item for item in inputs if item.episode in episodes])
            run = runs.begin(DISTILL, VERSION, snapshot, self.clock())
            self._execute(runs, run, snapshot, episodes)
        return self._report(run, resumed)

    def evolve(self, pattern: int) -> DistillReport:
        """Compare one pattern with its neighbours. If that breaks off, the pattern stays in distill's queue."""
        runs = Runs(self.memory.database)
        if broken := runs.unfinished(EVOLVE):
            runs.end(broken, "abandoned")
        snapshot = Snapshot(**dict(self.conditions), inputs=[], only_pattern=pattern)
        run = runs.begin(EVOLVE, VERSION, snapshot, self.clock())
        self._execute(runs, run, snapshot, {})
        return self._report(run, None)

    def _resume(self, runs: Runs) -> tuple[Run | None, set[str]]:
        if (run := runs.unfinished(DISTILL)) is None:
            return None, set()
        if run.version == VERSION:
            snapshot = runs.snapshot(run, Snapshot)
            episodes = load(self.memory, snapshot.inputs)
            unchanged = all(getattr(snapshot, name) == value for name, value in self.conditions)
            if unchanged and len(episodes) == len(snapshot.inputs):
                self.notify(f"Resuming {run.id}, which was interrupted.")
                self._execute(runs, run, snapshot, episodes)
                return run, set(episodes)
        runs.end(run, "abandoned")
        self.notify(
            f"{run.id} was interrupted, and its models, settings, Markdown or episodes have changed since. "
            "What it learned is kept, and a new run takes the rest."
        )
        return None, set()

    def _execute(self, runs: Runs, run: Run, snapshot: Snapshot, episodes: Mapping[str, Logged]) -> None:
        journal = Journal(self.memory.database, run.id, self.model)
        committed, failed = len(runs.commits(run)), False
        pipeline = Pipeline(run, snapshot, journal, self.memory, episodes, self.secrets, self.progress)
        for number, result in enumerate(pipeline.results()):
            if isinstance(result, Unlearned):
                self._failures |= dict.fromkeys(result.episodes, result.reason)
                failed = True
            elif isinstance(result, Judged) and result.judgement.failure:
                self._evolution_failure, failed = result.judgement.failure, True
            if number >= committed:
                with runs.committing(run, number, result):
                    counts = result.apply(self.memory)
                    self.memory.database.count(counts, run=run.id)
                self._counts.update(counts)
        runs.end(run, "failed" if failed else "finished")
        self._counts.update(journal.spent)

    def _report(self, run: Run | None, resumed: Run | None) -> DistillReport:
        counts = +self._counts
        headline = {name: counts.pop(name) for name in DistillReport.model_fields if name in counts}
        dropped = {
            name.removeprefix("dropped."): counts.pop(name) for name in sorted(counts) if name.startswith("dropped.")
        }
        return DistillReport.model_validate(
            headline
            | {
                "run_id": run and run.id,
                "resumed": resumed and resumed.id,
                "evolution_failure": self._evolution_failure,
                "dropped": dropped,
                "failures": Counter(self._failures.values()),
                "counts": counts,
            }
        )


def load(memory: Memory, inputs: Sequence[Unread]) -> dict[str, Logged]:
    """The episodes whose records are intact."""
    return {item.episode: logged for item in inputs if (logged := memory.episodes.load(item.episode))}
