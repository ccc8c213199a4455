"""The owner's tasks. Each change is in the log, so that they outlive the database."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Literal

from stillhouse.memory.memory import Decided, Memory
from stillhouse.store.database import Database
from stillhouse.store.lineage import link
from stillhouse.store.shelf import Shelf, Shelved
from stillhouse.text.dates import in_words

TaskStatus = Literal["open", "done", "dropped"]
CONFIRMATION = "Task "
"""What code says of one begins with this."""


class OwnersTask(Shelved):
    text: str
    """In the owner's words, without the date."""
    due: date | None
    status: TaskStatus = "open"
    source: str
    """The episode in which the owner asked for it."""
    file: str = ""
    """The name of the note that holds it, if one does."""
    at: datetime
    changed_at: datetime
    changed_by: str = ""
    """The answer or the document that last changed it."""
    is_a_reminder: bool = False
    """It is not mentioned before its day, as a deadline is."""

    @property
    def confirmation(self) -> str:
        if self.status != "open":
            return f"{CONFIRMATION}{self.status}: {self.text}."
        when = f"It is in your brief from {in_words(self.due)}" if self.due else "It has no date"
        return f"{CONFIRMATION}kept: {self.text}. {when}."


TASKS = Shelf("tasks", OwnersTask, 10**6)


class TaskChanged(Decided):
    kind = "task"
    task: OwnersTask

    def quotes(self) -> Iterable[str]:
        return [self.task.id]

    def redo(self, memory: Memory, at: datetime) -> None:
        TASKS.put(memory.database, self.task)
        link(memory.database, self.task.id, [self.task.source])


def open_tasks(database: Database) -> list[OwnersTask]:
    """The most pressing first."""
    return sorted(TASKS.having(database, "status", "open"), key=lambda task: (task.due or date.max, task.at))


def tasks_changed_by(database: Database, name: str) -> list[OwnersTask]:
    return TASKS.having(database, "changed_by", name)
