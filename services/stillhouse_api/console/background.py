"""Work that waits for the model, done in a thread. A browser would give up on a request that took minutes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock, Thread
from typing import Generic, TypeVar

from stillhouse.errors import FAULT, Cancelled, Conflict, StillhouseError
from stillhouse.hosting import Host
from stillhouse.llm import stopped_by
from stillhouse.progress import Progress
from stillhouse.runs import Position
from stillhouse.workspace import Workspace

MOST_AT_ONCE = 4
MOST_KEPT = 50
GLANCE_SECONDS = 0.3

Result = TypeVar("Result")

_log = logging.getLogger("stillhouse")


@dataclass
class ThreadedTask(Generic[Result]):
    message: str
    """What the owner typed for it, if anything."""
    is_running: bool = True
    progress: Position | None = None
    result: Result | None = None
    error: str | None = None
    notices: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    """What the model has written so far."""
    is_stopped: bool = False

    def raise_if_stopped(self) -> None:
        if self.is_stopped:
            raise Cancelled("You stopped it, and nothing was kept.")


class ThreadedTasks(Generic[Result]):
    """The latest of one kind, by what each is about."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._lock = Lock()
        self._known: dict[str, ThreadedTask[Result]] = {}

    def about(self, subject: str) -> ThreadedTask[Result] | None:
        return self._known.get(subject)

    def unfinished(self) -> dict[str, ThreadedTask[Result]]:
        """Those that are running or have failed."""
        return {subject: task for subject, task in self._known.items() if task.result is None}

    def start(self, subject: str, work: Callable[[Workspace, Progress], Result], message: str = "") -> None:
        with self._lock:
            running = [name for name, task in self._known.items() if task.is_running]
            if subject in running or len(running) >= MOST_AT_ONCE:
                raise Conflict("The model is still working on what you asked before. Try again when it has finished.")
            kept = {*running, *list(self._known)[-MOST_KEPT:]} - {subject}
            task = ThreadedTask[Result](message)
            self._known = {name: old for name, old in self._known.items() if name in kept} | {subject: task}
        thread = Thread(target=self._run, args=(task, work), name="task", daemon=True)
        thread.start()
        thread.join(GLANCE_SECONDS)  # What fails or ends at once needs no waiting page.

    def _run(self, task: ThreadedTask[Result], work: Callable[[Workspace, Progress], Result]) -> None:
        def progress(stage: str, done: int, total: int) -> None:
            task.progress = Position(stage=stage, done=done, total=total)

        try:
            with (
                self._host.until_stopped(),
                stopped_by(task.raise_if_stopped),
                self._host.workspace(task.notices.append) as workspace,
            ):
                task.result = work(workspace, progress)
        except (StillhouseError, OSError) as error:
            task.error = str(error)
        except Exception:
            _log.exception("A background task failed")
            task.error = FAULT
        task.is_running = False
