"""Finds tasks and coming dates in what is new, and changes tasks. No model is asked."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain
from typing import get_args

from stillhouse.brief.lines import LINES, Line, add_line, drop_old_lines
from stillhouse.brief.said import STILL_NEW, Place, Said, news_since
from stillhouse.brief.wording import (
    Request,
    asks_something,
    box_in,
    day_ahead,
    is_a_notice,
    is_the_same_matter,
    requests_in,
)
from stillhouse.errors import BadInput, NotFound
from stillhouse.memory.memory import Memory
from stillhouse.memory.tasks import TASKS, OwnersTask, TaskChanged, TaskStatus, open_tasks, tasks_changed_by
from stillhouse.store.records import make_id
from stillhouse.text import english
from stillhouse.text.clean import one_line
from stillhouse.text.dates import days_in
from stillhouse.text.english import any_of, pattern
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt, is_question, sentences
from stillhouse.text.words import words
from stillhouse.workspace import Workspace

DAYS_AHEAD = 3
LINE_CHARACTERS = 400
MOST_OF_A_LETTER = 4000

_TAKEN_IN = "taken_in"
_IN_BULK = pattern(any_of(english.IN_BULK_MAIL))
_FACT = re.compile(r"^(When|Due|Where|Status|Repeats): (.*)$", re.MULTILINE)
_DAY_IN_BOTH_WAYS = re.compile(r"\w+ \d+ \w+ \d{4} \((\d{4}-\d\d-\d\d)\),? ?")


def take_in(workspace: Workspace) -> None:
    memory, now = workspace.memory, workspace.clock()
    database = memory.database
    with workspace.writing("brief"):
        place = database.fact_as(Place, _TAKEN_IN) or Place()
        if place.seq == memory.episodes.head().seq:
            return
        news = news_since(memory, place, now)
        for said in news.said:
            with database.transaction():
                if not take_tasks(memory, said, now):
                    _take_dates(memory, said, day_of(now), is_in_a_flood=news.is_a_flood)
        with database.transaction():
            drop_old_lines(database, day_of(now))
            database.set_fact(_TAKEN_IN, news.place.model_dump_json())


def take_tasks(memory: Memory, said: Said, now: datetime) -> bool:
    """Return whether it is about a task. Taking the same words twice changes nothing."""
    if not said.is_owners or said.form in ("event", "mail"):
        return False
    box = box_in(said.text, said.day) if said.form == "file" else None
    requests = [box.request] if box else list(requests_in(said.text, said.day))
    for request in requests:
        if box and box.is_ticked:
            for task in [] if said.is_removed else _ticked(memory, request, said)[:1]:
                set_status(memory, task, "done", said.at, said.by)
        elif said.is_removed:
            for task in tasks_changed_by(memory.database, said.by):
                if task.status == "open" and task.changed_at <= said.at and words(task.text) == words(request.text):
                    set_status(memory, task, "dropped", said.at, said.by)
        elif (request.due or not box) and (request.due or day_of(now)) >= day_of(now - STILL_NEW):
            keep_task(memory, request, said)
    return bool(requests)


def _ticked(memory: Memory, box: Request, said: Said) -> list[OwnersTask]:
    """The likeliest first. To tick a box takes its old line away, which has just dropped its task."""
    dropped = [
        it for it in tasks_changed_by(memory.database, said.by) if (it.status, it.changed_at) == ("dropped", said.at)
    ]
    tasks = [
        task
        for task in (*dropped, *open_tasks(memory.database))
        if task.changed_at <= said.at and day_of(task.at) <= day_of(said.at) and task.source != said.episode
        if task in dropped or day_of(task.at) <= said.day
        if is_the_same_matter(task.text, box.text) and not (box.due and task.due and box.due < task.due)
    ]
    return sorted(
        tasks, key=lambda task: (words(task.text) != words(box.text), task not in dropped, task.due != box.due)
    )


def keep_task(memory: Memory, request: Request, said: Said) -> None:
    """A line that moves to another note is the same task, and so is a request that is made again."""
    name = make_id("todo", words(request.text), request.due, "" if said.form == "file" else said.episode)
    twins = (it for it in TASKS.having(memory.database, "text", request.text) if it.due == request.due)
    known = TASKS.get(memory.database, name) or next(
        (it for it in twins if it.status == "open" or it.changed_at > said.at), None
    )
    if known and not _is_renewed(memory, known, said):
        return
    task = OwnersTask(
        **request._asdict(),
        id=known.id if known else name,
        source=said.episode,
        file=said.origin,
        at=known.at if known else said.at,
        changed_at=said.at,
        changed_by=said.by,
    )
    memory.decide(TaskChanged(task=task), said.at)


def _is_renewed(memory: Memory, task: OwnersTask, said: Said) -> bool:
    """One that is closed comes back only if a file closed it: its line has returned, or its box was unticked."""
    by_a_file = memory.documents.find(task.changed_by) and (task.status == "dropped" or task.changed_by == said.by)
    is_news = task.changed_at <= said.at and (task.source != said.episode or task.status != "open")
    return is_news and (task.status == "open" or bool(by_a_file and said.form == "file"))


def set_status(memory: Memory, task: OwnersTask, status: TaskStatus, at: datetime, by: str = "") -> OwnersTask:
    task = task.model_copy(update={"status": status, "changed_at": at, "changed_by": by})
    memory.decide(TaskChanged(task=task), at)
    return task


def list_tasks(workspace: Workspace, *, closed: bool) -> list[OwnersTask]:
    take_in(workspace)
    if closed:
        return [task for task in TASKS.untainted(workspace.database) if task.status != "open"]
    return open_tasks(workspace.database)


def change_task(workspace: Workspace, task_id: str, status: TaskStatus) -> OwnersTask:
    if status not in get_args(TaskStatus):
        raise BadInput(f"A task's status is one of {', '.join(get_args(TaskStatus))}.")
    with workspace.writing("tasks"):
        take_in(workspace)
        task = TASKS.get(workspace.database, task_id)
        if task is None:
            raise NotFound(f"There is no task {task_id}. `stillhouse tasks` lists them.")
        return set_status(workspace.memory, task, status, workspace.clock())


def _take_dates(memory: Memory, said: Said, today: date, *, is_in_a_flood: bool) -> None:
    name = make_id("line", said.by if said.form in ("file", "event") else said.episode, said.text)
    if said.is_removed:
        LINES.remove(memory.database, name)
        return
    blank = Line(
        id=name,
        part="due",
        source=said.origin or "what you said",
        sources=(said.episode,),
        at=said.at,
        is_outside=not said.is_owners,
        days_ahead=DAYS_AHEAD,
    )
    lines = {"event": _event, "mail": _letter}.get(said.form, _sentence)(said, blank, is_in_a_flood)
    for line in lines:
        if line.last_day >= today:
            add_line(memory.database, line.model_copy(update={"text": excerpt(one_line(line.text), LINE_CHARACTERS)}))


def _sentence(said: Said, blank: Line, is_in_a_flood: bool) -> Iterator[Line]:
    """Nobody knows which "Thursday" an imported note means, unless it has a date of its own."""
    found = day_ahead(said.text, said.day) if said.is_stated and not is_question(said.text) else None
    if found and not (found.is_relative and is_in_a_flood and said.form == "file" and said.day == day_of(said.at)):
        yield blank.model_copy(update={"text": said.text.lstrip("-*+# "), "due": found.day})


def _event(said: Said, blank: Line, _: bool) -> Iterator[Line]:
    facts = dict(_FACT.findall(said.text))
    when = facts.get("Due") or facts.get("When", "")
    found = _DAY_IN_BOTH_WAYS.match(when)
    if not found or facts.get("Status") in ("cancelled", "completed"):
        return
    due = date.fromisoformat(found[1])
    if facts.get("Repeats") == "every year":
        due = next((it.day for it in days_in(f"{due.day} {due:%B}", day_of(said.at)) if it.day >= due), due)
    title = said.text.partition("\n")[0].lstrip("# ")
    text = ", ".join(filter(None, [title, when[found.end() :], facts.get("Where")]))
    yield blank.model_copy(update={"text": text, "due": due, "days_ahead": DAYS_AHEAD * ("Due" in facts)})


def _letter(said: Said, blank: Line, _: bool) -> Iterator[Line]:
    """The sentence that asks, with the two before it. A date alone is mostly an advert's."""
    if _IN_BULK.search(said.text):
        return
    subject, _gap, body = said.text.partition("\n\n") if said.text.startswith("# ") else ("", "", said.text)
    paragraphs = body[:MOST_OF_A_LETTER].split("\n\n")
    parts = list(chain.from_iterable(sentences(one_line(paragraph)) for paragraph in paragraphs))
    dated = {part: found.day for part in parts if (found := day_ahead(part, said.day))}
    asking = sorted(filter(asks_something, parts), key=lambda part: part not in dated)
    for part in [*asking, *filter(is_a_notice, dated)][:1]:
        place = parts.index(part)
        text = ": ".join(filter(None, [subject.lstrip("# "), " ".join(parts[max(place - 2, 0) : place + 1])]))
        due = dated.get(part) or next(iter(dated.values()), None)
        yield blank.model_copy(update={"text": text, "due": due, "part": "asked" if asking else "due"})
