"""A home that one process holds on behalf of all its threads."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from threading import Event

from stillhouse.errors import Cancelled, Notify
from stillhouse.llm.stopping import stopped_by
from stillhouse.opening import open_workspace
from stillhouse.runs.jobs import Job, Jobs
from stillhouse.store.access import tokens
from stillhouse.store.home import Home
from stillhouse.workspace import Shared, Tenancy, Workspace


@dataclass
class Host:
    home: Home
    environment: Mapping[str, str]
    notify: Notify
    clock: Callable[[], datetime]
    shared: Shared = field(default_factory=Shared)
    purpose: str = "serve"
    """The command that a refused writer is told of."""
    has_work: Event = field(default_factory=Event)
    stopping: Event = field(default_factory=Event)

    @contextmanager
    def holding(self) -> Iterator[None]:
        workspace = open_workspace(self.home, self.environment, self.notify, self.clock)
        with closing(workspace), workspace.writing(self.purpose, alone=True):
            self.stopping.clear()
            tokens(self.home, self.environment)
            yield

    @contextmanager
    def workspace(self, notify: Notify, promised_id: str | None = None) -> Iterator[Workspace]:
        """For one thread and one piece of work, so that it sees the settings and the Markdown as they now stand."""
        tenancy = Tenancy(promised_id)
        with closing(
            open_workspace(self.home, self.environment, notify, self.clock, self.shared, tenancy)
        ) as workspace:
            yield workspace

    def until_stopped(self) -> AbstractContextManager[None]:
        """For a caller's work, which nobody would resume: a shutdown cancels its wait for the model."""

        def check() -> None:
            if self.stopping.is_set():
                raise Cancelled("The server is stopping. Ask again when it is back.")

        return stopped_by(check)

    def submit(self, workspace: Workspace, kind: str, days: int | None = None) -> Job:
        job = Jobs(workspace.database).submit(kind, days, self.clock())
        self.has_work.set()
        return job
