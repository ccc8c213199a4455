"""Self-healing's reports: what is wrong with the services, and a task that has run out of retries."""

from collections import Counter
from datetime import datetime, timedelta

from stillhouse.deployment import deployment_of, model_problem
from stillhouse.heartbeat.goals import GOALS, Goal, StepRecord, pursued
from stillhouse.heartbeat.requests import notice
from stillhouse.heartbeat.spending import spent_today
from stillhouse.runs.jobs import Jobs
from stillhouse.store.records import make_id
from stillhouse.store.shelf import Shelf, Shelved
from stillhouse.text.clean import one_line
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

AILS_FOR = timedelta(days=1)  # A task that nobody has tried since says nothing about today.
ERROR_CHARACTERS = 300


class Ailment(Shelved):
    """A background task that keeps failing, by its name."""

    error: str
    at: datetime


AILMENTS = Shelf("ailments", Ailment, 20)


def problems_of(workspace: Workspace) -> list[str]:
    deployment = deployment_of(workspace)
    job = Jobs(workspace.database).last_failure()
    since = workspace.clock() - AILS_FOR
    found = [model_problem(workspace.settings.model), *deployment.problems]
    found += [
        f"The task {item.id} keeps failing. {item.error}"
        for item in AILMENTS.latest(workspace.database)
        if item.at > since
    ]
    found += (
        [f"The last run, {job.kind}, failed. {job.error}"]
        if job and job.kind != "heartbeat" and (job.ended_at or since) > since
        else []
    )
    found += ["The adapter has gone silent."] if deployment.adapter and deployment.adapter.state == "silent" else []
    return [excerpt(one_line(problem), ERROR_CHARACTERS) for problem in found if problem]


def telemetry_of(workspace: Workspace) -> str:
    outcomes = Counter(goal.outcome for goal in pursued(GOALS.latest(workspace.database, 20)))
    spent = spent_today(workspace.database, workspace.clock())
    return (
        f"Tokens today: {spent:,} of {workspace.settings.heartbeat.daily_tokens:,}. "
        f"Latest goals: {', '.join(f'{count} {name}' for name, count in outcomes.items()) or 'none'}."
    )


def diagnose(workspace: Workspace, task: str, failures: int) -> None:
    """A goal that code carries out, since the model may be what is broken."""
    database = workspace.database
    now = workspace.clock()
    findings = "\n".join([*problems_of(workspace), telemetry_of(workspace)])
    goal = Goal(
        id=make_id("goal", task, now),
        at=now,
        kind="diagnosis",
        matters=(task,),
        title=f"Find out why the task {task} fails",
        steps=(StepRecord(action="check_health", text="", result=findings),),
        outcome="waiting",
        note="It has reported to the owner.",
        escalations=1,
    )
    report = f"The task {task} has failed {failures} times in a row.\n{findings}"
    with database.transaction():
        GOALS.put(database, goal)
        notice(database, f"ailment {task}", f"{report}\n`stillhouse doctor` looks further.", now, goal.id)
        database.count({"healing.diagnoses": 1})
