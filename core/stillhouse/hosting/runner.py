"""The thread that works through a server's jobs, one at a time, since the model serves one request at a time."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from threading import Event, Thread

from stillhouse.agent import Agent
from stillhouse.backup import back_up_nightly
from stillhouse.brief import take_in
from stillhouse.checking import Sitting
from stillhouse.contemplation import think_next
from stillhouse.deployment import remark_on, time_model
from stillhouse.distill import DISTILL, DistillReport
from stillhouse.errors import FAULT, CallFailed, Cancelled, EmbedderChanged, ModelUnavailable, StillhouseError
from stillhouse.exam import SCORE_MODEL, SCORE_MODEL_IN_FULL, SCORE_NOTES, ModelScore, score_model, score_notes
from stillhouse.growth import CycleReport, GrowthReport
from stillhouse.health import report_yesterday
from stillhouse.heartbeat import HEARTBEAT, Beat, beat_once, is_due, notice, prepare_brief, watch_audit
from stillhouse.hosting.host import Host
from stillhouse.hosting.schedule import BRIEF_FOLLOWS, CYCLE, TRIALS, broken_runs, due, last_tick, self_checks
from stillhouse.hosting.supervisor import Supervisor
from stillhouse.importing import Follower
from stillhouse.llm.stopping import stoppably, stopped_by
from stillhouse.progress import Progress, no_progress
from stillhouse.recall import CATCHING_UP, index_problem
from stillhouse.review import TrialsReport, try_untried
from stillhouse.runs.jobs import Job, Jobs, Position
from stillhouse.runs.runs import Runs
from stillhouse.search import ReindexReport
from stillhouse.store.records import make_id
from stillhouse.workspace import Workspace

REINDEX = "reindex"
LOOK_SECONDS = 30.0
FOLLOW_SECONDS = 3.0
STOP_SECONDS = 2.0
PATIENCE_SECONDS = 600.0
RETRY_SECONDS = 3.0

Report = DistillReport | GrowthReport | CycleReport | ReindexReport | TrialsReport | Beat | ModelScore | Sitting

_log = logging.getLogger("stillhouse")


class _Stopping(BaseException):
    """The server is stopping. The job stays open, and is resumed at the next start."""


@dataclass
class Runner:
    host: Host
    _stopping: Event = field(default_factory=Event)
    _follower: Follower = field(default_factory=Follower)
    _has_timed: bool = False

    @contextmanager
    def running(self) -> Iterator[None]:
        # Daemons, since a backup can outlast any reasonable wait. What they have committed is safe.
        loops: dict[str, Callable[[], None]] = {
            "runs": self._runs,
            "backups": self._backups,
            # Each apart, so that keywords find a note within seconds, whatever the model is busy with.
            "notes": partial(self._every_few_seconds, "notes", self.follow_notes),
            "excerpts": partial(self._every_few_seconds, "excerpts", self.embed_excerpts),
        }
        threads = [Thread(target=loop, name=name, daemon=True) for name, loop in loops.items()]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.host.has_work.set()
            for thread in threads:
                thread.join(STOP_SECONDS)

    def work(self) -> None:
        """Do all that is queued or due. A beat gets its turn when no job wants one, and a thought after that."""
        while not self._stopping.is_set():
            job = self._next()
            if job:
                self._run(job)
            elif not (
                self._supervisor.attempt("timing", self._time_model)
                or self._supervisor.attempt("brief", self._prepare_brief)
                or self._supervisor.attempt(HEARTBEAT.kind, self._beat)
                or self._supervisor.attempt("thoughts", self._think)
            ):
                return

    @cached_property
    def _supervisor(self) -> Supervisor:
        return Supervisor(self.host)

    def _time_model(self) -> None:
        """Once, in Compose, where nobody has chosen where the model runs. It may still be downloading."""
        if self.host.environment.get("STILLHOUSE_VARIANT") and not self._has_timed:
            with self.host.workspace(self.host.notify) as workspace, suppress(ModelUnavailable, CallFailed):
                speed = workspace.shared.admission.in_background(partial(time_model, workspace))
                self.host.notify(remark_on(speed, self.host.environment))
                self._has_timed = True

    def _prepare_brief(self) -> None:
        with self.host.workspace(self.host.notify) as workspace:
            if workspace.database.fact(BRIEF_FOLLOWS):
                prepare_brief(workspace, lambda *_: self._unless_stopping())
                workspace.database.set_fact(BRIEF_FOLLOWS, "")

    def _beat(self) -> bool:
        with self.host.workspace(self.host.notify) as workspace:
            return is_due(workspace) and bool(beat_once(workspace, lambda *_: self._unless_stopping()))

    def _unless_stopping(self) -> None:
        if self._stopping.is_set():
            raise _Stopping

    def _think(self) -> bool:
        with self.host.workspace(self.host.notify) as workspace:
            try:
                return think_next(workspace)
            except (StillhouseError, OSError):
                raise
            except Exception:
                workspace.database.set_fact("contemplation_problem", FAULT)
                raise

    def _runs(self) -> None:
        supervisor = self._supervisor
        was_asked = True
        with suppress(_Stopping), stopped_by(self._unless_stopping):
            while not self._stopping.is_set():
                self.host.has_work.clear()
                supervisor.attempt("runs", self.work, at_once=was_asked)
                supervisor.attempt("upkeep", self._tend)
                if not self._stopping.is_set():
                    was_asked = self.host.has_work.wait(_pause(supervisor))

    def _backups(self) -> None:
        """In a thread of its own, so that neither a long run nor a hung model holds it up."""
        supervisor = Supervisor(self.host)
        while not self._stopping.is_set():
            supervisor.attempt("backup", self._back_up)
            self._stopping.wait(_pause(supervisor))

    def _every_few_seconds(self, task: str, work: Callable[[], None]) -> None:
        supervisor = Supervisor(self.host)
        with suppress(_Stopping), stopped_by(self._unless_stopping):
            while not self._stopping.wait(FOLLOW_SECONDS):
                supervisor.attempt(task, work)

    def follow_notes(self) -> None:
        with self.host.workspace(self.host.notify) as workspace:
            for trouble in self._follower.follow(workspace):
                with workspace.database.transaction():
                    notice(workspace.database, make_id("folder", trouble), trouble, workspace.clock())
            take_in(workspace)  # So that no page or answer has to wait for that after an import.

    def embed_excerpts(self) -> None:
        """Whatever else needs the embedder reports its faults, and keywords serve meanwhile."""
        with (
            self.host.workspace(self.host.notify) as workspace,
            suppress(ModelUnavailable, CallFailed, EmbedderChanged),
        ):
            workspace.embed_excerpts(no_progress, in_background=True)

    def _tend(self) -> None:
        with self.host.workspace(self.host.notify) as workspace:
            watch_audit(workspace.database, workspace.clock())
            report_yesterday(workspace)
            problem = index_problem(workspace, thorough=True)
            while problem == CATCHING_UP and not self.host.has_work.is_set():
                problem = index_problem(workspace)

    def _back_up(self) -> None:
        with self.host.workspace(self.host.notify) as workspace:
            back_up_nightly(workspace, last_tick(workspace.clock(), workspace.settings.schedule.hour))

    def _next(self) -> Job | None:
        with self.host.workspace(self.host.notify) as workspace, workspace.database.transaction():
            jobs = Jobs(workspace.database)
            if not jobs.open():
                for kind in due(workspace):
                    jobs.submit(kind, None, workspace.clock())
            job = next(iter(jobs.open()), None)
            return jobs.update(job.id, status="running") if job and job.status == "queued" else job

    def _run(self, job: Job) -> None:
        notices: list[str] = []

        with self.host.workspace(self.host.notify, None if job.kind in (CYCLE, TRIALS) else job.id) as workspace:
            jobs = Jobs(workspace.database)

            def notify(notice: str) -> None:
                if notice not in notices:
                    notices.append(notice)
                    jobs.update(job.id, notices=notices)

            def unless_cancelled() -> None:
                if jobs.is_cancelling(job.id):
                    raise Cancelled

            def progress(stage: str, done: int, total: int) -> None:
                self._unless_stopping()
                jobs.update(job.id, progress=Position(stage=stage, done=done, total=total))
                unless_cancelled()

            workspace.notify = notify
            result = None
            error = None
            try:
                with stopped_by(unless_cancelled):
                    report = self._patiently(workspace, job, progress)
                result = report.model_dump(mode="json")
                if not isinstance(report, ReindexReport | TrialsReport | ModelScore | Sitting):
                    error = "\n".join(report.troubles()) or None
                status = "failed" if error else "finished"
            except Cancelled:
                for broken in broken_runs(Runs(workspace.database), job.kind):
                    Runs(workspace.database).end(broken, "cancelled")  # Or the schedule would resume it.
                status = "cancelled"
            except (StillhouseError, OSError) as failure:
                status = "failed"
                error = str(failure)
            except Exception:
                _log.exception("%s failed", job.id)
                status = "failed"
                error = FAULT
            jobs.update(job.id, status=status, result=result, error=error, ended_at=workspace.clock())
            with suppress(ModelUnavailable, EmbedderChanged):  # The next night tries again.
                for kind in self_checks(workspace) if job.kind == CYCLE and result else ():
                    jobs.submit(kind, None, workspace.clock())
        # The schedule itself tries a broken job again.
        self._supervisor.note(f"{job.kind} run", error if result is None else None)
        self.host.notify(f"{job.kind} {job.id}: {status}. {error or ''}".strip())

    def _patiently(self, workspace: Workspace, job: Job, progress: Progress) -> Report:
        """A run that has begun waits out a restart of the model server, the queue or the workers."""
        deadline = 0.0
        calls = None
        while True:
            try:
                return _perform(workspace, job, progress)
            except ModelUnavailable as error:
                calls_now = workspace.database.counts().get("model_calls", 0)
                if calls_now != calls:  # It has got further since the last failure.
                    calls = calls_now
                    deadline = time.monotonic() + PATIENCE_SECONDS
                if not broken_runs(Runs(workspace.database), job.kind) or time.monotonic() >= deadline:
                    raise
                workspace.notify(f"Waiting. {error}")
                stoppably(lambda: self._stopping.wait(RETRY_SECONDS))
                progress("Waiting for the model", 0, 1)


def _pause(supervisor: Supervisor) -> float:
    return min(supervisor.next_try_in() or LOOK_SECONDS, LOOK_SECONDS)


def _perform(workspace: Workspace, job: Job, progress: Progress) -> Report:
    agent = Agent(workspace)
    if job.kind == TRIALS:
        return try_untried(workspace, progress)
    if job.kind in (SCORE_MODEL, SCORE_MODEL_IN_FULL):
        return score_model(workspace, progress, full=job.kind == SCORE_MODEL_IN_FULL)
    if job.kind == SCORE_NOTES:
        return score_notes(workspace, progress)
    if job.kind == DISTILL.kind:
        return agent.distill(days=job.days, progress=progress)
    if job.kind == CYCLE:
        return agent.cycle(progress=progress)
    if job.kind == HEARTBEAT.kind:
        return agent.heartbeat(progress=progress)
    if job.kind == REINDEX:
        return agent.reindex(progress=progress)
    return agent.grow(job.kind, progress=progress)
