"""Keeps a server's background tasks going. One that fails is tried again after a pause that grows."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from stillhouse.errors import FAULT, StillhouseError
from stillhouse.heartbeat import AILMENTS, Ailment, diagnose
from stillhouse.hosting.host import Host

PAUSES = tuple(timedelta(seconds=seconds) for seconds in (5, 20, 80, 320))
"""Once these have run out the owner is told, and it goes on at the last."""

_log = logging.getLogger("stillhouse")


@dataclass
class _Trouble:
    failures: int
    failed_at: datetime
    is_reported: bool = False

    @property
    def pause(self) -> timedelta:
        return PAUSES[min(self.failures, len(PAUSES)) - 1]


@dataclass
class Supervisor:
    host: Host
    _troubles: dict[str, _Trouble] = field(default_factory=dict)
    _well: set[str] = field(default_factory=set)

    def attempt(self, task: str, work: Callable[[], object], *, at_once: bool = False) -> bool:
        """Return whether it was tried, and had something to do."""
        trouble = self._troubles.get(task)
        if trouble and not at_once and abs(self.host.clock() - trouble.failed_at) < trouble.pause:
            return False
        try:
            had_work = bool(work())
        except (StillhouseError, OSError) as error:
            self.host.notify(f"The task {task} failed, and is tried again. {error}")
            self.note(task, str(error))
        except Exception:
            _log.exception("The task %s crashed", task)
            self.note(task, FAULT)
        else:
            self.note(task, None)
            return had_work
        return False

    def next_try_in(self) -> float | None:
        """In seconds."""
        waits = [(t.failed_at + t.pause - self.host.clock()).total_seconds() for t in self._troubles.values()]
        return min((wait for wait in waits if wait > 0), default=None)

    def note(self, task: str, error: str | None) -> None:
        if error is None and task in self._well:
            return
        earlier = self._troubles.pop(task, None) or _Trouble(0, self.host.clock())
        trouble = _Trouble(earlier.failures + 1, self.host.clock(), earlier.is_reported)
        if error:
            self._well.discard(task)
            self._troubles[task] = trouble
        # The home itself may be what fails, and the schedule must go on whatever happens here.
        with suppress(Exception), self.host.workspace(self.host.notify) as workspace:
            workspace.database.count({"healing.failures": bool(error), "healing.restarts": bool(earlier.failures)})
            if error is None:
                AILMENTS.remove(workspace.database, task)
                self._well.add(task)
            elif trouble.failures > len(PAUSES):
                AILMENTS.put(workspace.database, Ailment(id=task, error=error, at=trouble.failed_at))
                if not trouble.is_reported:
                    diagnose(workspace, task, trouble.failures)
                    trouble.is_reported = True
