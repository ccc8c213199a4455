"""The tasks, and what the owner does with a line of the brief."""

from typing import get_args

from starlette.responses import Response

from stillhouse.memory import TaskStatus
from stillhouse_api.console.rendering import url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit

pages = Pages("inbox")


@pages.get("/tasks")
def tasks(visit: Visit) -> Response:
    return visit.page("inbox/tasks", tasks=visit.agent.tasks(), closed=visit.agent.tasks(closed=True)[:PAGE_SIZE])


@pages.post("/tasks/{id}")
def change_task(visit: Visit, id: str) -> Response:
    task = visit.agent.change_task(id, visit.choice("status", get_args(TaskStatus)))
    undo = Undo(url("/tasks", id), [("status", "open")]) if task.status != "open" else None
    return visit.go(visit.here, task.confirmation, undo)


@pages.post("/lines/{id}")
def rate_line(visit: Visit, id: str) -> Response:
    visit.agent.rate_line(id, useful=visit.choice("useful", ("yes", "no")) == "yes")
    return visit.go(visit.here)
