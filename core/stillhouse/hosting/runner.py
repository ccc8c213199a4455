"""The thread that works through a server's jobs, one at a time, since the model serves one request at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event, Thread

from stillhouse.agent import Agent
from stillhouse.errors import Cancelled, StillhouseError
from stillhouse.hosting.host import Host
from stillhouse.hosting.schedule import CYCLE, due
from stillhouse.learning.distiller import DISTILL, DistillReport
from stillhouse.operations.growing import CycleReport, GrowthReport
from stillhouse.operations.learning import ReindexReport
from stillhouse.runs.jobs import Job, Jobs, Position
from stillhouse.runs.progress import Progress

REINDEX = "reindex"
LOOK_SECONDS = 30.0
STOP_SECONDS = 2.0

_log = logging.getLogger("stillhouse")


class _Stopping(BaseException):
    """The server is stopping. The job stays open, and is resumed at the next start."""


@dataclass
class Runner:
    host: Host
    _stopping: Event = field(default_factory=Event)

    @contextmanager
    def running(self) -> Iterator[None]:
        # A daemon, since a model call can outlast any reasonable wait. What it has committed is safe.
        thread = Thread(target=self._loop, name="runs", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            self.host.has_work.set()
            thread.join(STOP_SECONDS)

    def work(self) -> None:
        """Do all that is queued or due."""
        while not self._stopping.is_set() and (job := self._next()):
            self._run(job)

    def _loop(self) -> None:
        with suppress(_Stopping):
            while not self._stopping.is_set():
                self.host.has_work.clear()
                try:
                    self.work()
                except (StillhouseError, OSError) as error:
                    self.host.notify(f"No run can start. {error}")
                if not self._stopping.is_set():
                    self.host.has_work.wait(LOOK_SECONDS)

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
        with self.host.workspace(notices.append, None if job.kind == CYCLE else job.id) as workspace:
            jobs = Jobs(workspace.database)

            def progress(stage: str, done: int, total: int) -> None:
                if self._stopping.is_set():
                    raise _Stopping
                position = Position(stage=stage, done=done, total=total)
                if jobs.update(job.id, progress=position, notices=notices).status == "cancelling":
                    raise Cancelled

            result, error = None, None
            try:
                report = _perform(Agent(workspace), job, progress)
                result = report.model_dump(mode="json")
                error = None if isinstance(report, ReindexReport) else "\n".join(report.troubles()) or None
                status = "failed" if error else "finished"
            except Cancelled:
                status = "cancelled"
            except (StillhouseError, OSError) as failure:
                status, error = "failed", str(failure)
            except Exception:
                _log.exception("%s failed", job.id)
                status, error = "failed", "Stillhouse has a fault. The server's log has the details; please report it."
            jobs.update(job.id, status=status, result=result, error=error, notices=notices, ended_at=workspace.clock())
        self.host.notify(f"{job.kind} {job.id}: {status}. {error or ''}".strip())


def _perform(agent: Agent, job: Job, progress: Progress) -> DistillReport | GrowthReport | CycleReport | ReindexReport:
    if job.kind == DISTILL:
        return agent.distill(days=job.days, progress=progress)
    if job.kind == CYCLE:
        return agent.cycle(progress=progress)
    if job.kind == REINDEX:
        return agent.reindex(progress=progress)
    return agent.grow(job.kind, progress=progress)
