"""The first page: what the home is for, a place to ask, and the brief with its tasks."""

from contextlib import suppress
from typing import get_args

from starlette.responses import Response

from stillhouse.deployment import known_speed, model_problem, remark_on
from stillhouse.errors import Conflict
from stillhouse.health import first_steps, has_the_usual_character, is_undecided
from stillhouse.memory import TaskStatus
from stillhouse.persona import CHARACTER_FOR, PURPOSES, characters
from stillhouse.store import change_setting
from stillhouse_api.console.inbox import warnings_for
from stillhouse_api.console.rendering import url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit

pages = Pages("today")


@pages.get("/")
def today(visit: Visit) -> Response:
    workspace = visit.workspace
    if is_undecided(workspace):
        return purpose(visit)
    steps = first_steps(workspace)
    brief = visit.agent.brief()
    later = {task.id for task in visit.agent.tasks()} - {line.id for line in brief.lines}
    speed = known_speed(workspace)
    slowness = remark_on(speed, workspace.environment) if speed and speed.is_slow else None
    shown = {"brief": brief, "later": len(later), "steps": steps, "slowness": slowness}
    return visit.page("today/today", warnings=warnings_for(workspace), **shown)


@pages.get("/purpose")
def purpose(visit: Visit) -> Response:
    workspace = visit.workspace
    troubles = {"warnings": warnings_for(workspace), "model_problem": model_problem(workspace.settings.model)}
    shown = {"chosen": workspace.settings.agent.purpose, "keeps": not has_the_usual_character(workspace)}
    return visit.page("today/purpose", purposes=PURPOSES, characters=characters(), **troubles, **shown)


@pages.post("/purpose", purpose)
def choose_purpose(visit: Visit) -> Response:
    chosen = visit.choice("purpose", PURPOSES)
    character = visit.choice("character", ["usual", "kept", *characters()], "usual")
    undo = None
    with suppress(Conflict):  # It has that one already.
        if character != "kept":
            revision = visit.agent.use_template(CHARACTER_FOR[chosen] if character == "usual" else character)
            undo = Undo(url("/character/history", revision.id, "rollback"))
    is_a_change = bool(visit.workspace.settings.agent.purpose and undo)
    change_setting(visit.workspace.home.settings_file, "agent.purpose", chosen)
    return visit.go("/", "It has that character now. What you taught it stays." * is_a_change, undo)


@pages.get("/tasks")
def tasks(visit: Visit) -> Response:
    return visit.page("today/tasks", tasks=visit.agent.tasks(), closed=visit.agent.tasks(closed=True)[:PAGE_SIZE])


@pages.post("/tasks/{id}")
def change_task(visit: Visit, id: str) -> Response:
    task = visit.agent.change_task(id, visit.choice("status", get_args(TaskStatus)))
    undo = Undo(url("/tasks", id), [("status", "open")]) if task.status != "open" else None
    return visit.go(visit.here, task.confirmation, undo)


@pages.post("/lines/{id}")
def rate_line(visit: Visit, id: str) -> Response:
    visit.agent.rate_line(id, useful=visit.choice("useful", ("yes", "no")) == "yes")
    return visit.go(visit.here)
