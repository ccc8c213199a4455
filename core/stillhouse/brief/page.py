"""The brief of one day, put together from the tasks and the lines that wait."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import groupby
from typing import get_args

from stillhouse.brief.lines import LINES, RATINGS, Line, Part, standing_of_kinds
from stillhouse.brief.taking_in import take_in
from stillhouse.memory.memory import Memory
from stillhouse.memory.tasks import TASKS, OwnersTask, open_tasks
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.dates import in_words
from stillhouse.text.hazards import without_keys, without_links
from stillhouse.text.periods import day_of
from stillhouse.workspace import Workspace

WARNED_BEFORE = timedelta(days=2)
MOST_IN_A_PART = 12
MUTED_AT = -2
NOTHING = "Nothing is due, and nothing is new."

TITLES: dict[Part, str] = {
    "due": "Due",
    "prepared": "Prepared for you",
    "asked": "What others ask",
    "changed": "What changed",
    "disagreeing": "Notes that disagree",
    "unanswered": "What your notes could not answer",
    "learned": "What it learned",
    "waiting": "Waiting for you",
    "received": "How its texts did",
}


class Entry(Record):
    id: str
    """A task's, if it is one."""
    part: Part
    title: str
    """Of its part."""
    lead: str
    text: str
    source: str
    sources: tuple[str, ...]
    due: date | None
    is_outside: bool
    is_a_task: bool
    is_useful: bool | None


class Brief(Record):
    day: date
    lines: list[Entry]
    left_out: int = 0
    """So many did not fit, and wait for the next."""

    @property
    def parts(self) -> list[tuple[str, list[Entry]]]:
        return [(title, list(lines)) for title, lines in groupby(self.lines, lambda line: line.title)]

    @property
    def markdown(self) -> str:
        """All but code's own words stand in code spans, so that none can be a link or a picture."""
        paragraphs = [f"Your brief for {in_words(self.day)}"]
        for title, lines in self.parts:
            paragraphs += [f"**{title}**", "\n".join(map(_as_an_item, lines))]
        return "\n\n".join(paragraphs if self.lines else [*paragraphs, NOTHING])


def brief_of(workspace: Workspace, day: date | None) -> Brief:
    """Today's counts as read. That of a day to come holds what is known now."""
    database = workspace.database
    today = day_of(workspace.clock())
    day = day or today
    with workspace.writing("brief"):
        take_in(workspace)
        with database.transaction():
            scores = standing_of_kinds(database)
            ratings = {rating.id: rating.is_useful for rating in RATINGS.latest(database)}
            found = [it for it in _waiting(workspace.memory, day) if scores[it.kind] > MUTED_AT or it.id in ratings]
            found = [it for it in found if ratings.get(it.id, True) or day in it.read_on]
            found.sort(key=lambda line: (line.due or date.max, -scores[line.kind], line.at))
            by_part = [[line for line in found if line.part == part] for part in get_args(Part)]
            shown = [line for lines in by_part for line in lines[:MOST_IN_A_PART]]
            for line in (it for it in shown if day == today and day not in it.read_on):
                LINES.put(database, line.model_copy(update={"read_on": (*line.read_on, day)}))
            tasks = [_as_a_line(task) for task in _pressing(workspace.memory, day, today)]
    entries = [_entry(line, day, ratings.get(line.id), workspace) for line in (*tasks, *shown)]
    return Brief(day=day, lines=entries, left_out=len(found) - len(shown))


def _as_a_line(task: OwnersTask) -> Line:
    source = task.file or f"what you said on {day_of(task.at)}"
    return Line(
        id=task.id,
        part="due",
        text=task.text,
        source=source,
        sources=(task.source,),
        at=task.at,
        due=task.due,
        task=task.id,
    )


def when(due: date | None, day: date) -> str:
    if due is None:
        return "No date"
    named = f"{due:%A} {due.day} {due:%B}"
    return "Today" if due == day else f"Overdue since {named}" if due < day else named


def as_text(text: str) -> str:
    return "`" + one_line(text).replace("`", "'") + "`"


def _waiting(memory: Memory, day: date) -> Iterator[Line]:
    tasks = {task.id for task in open_tasks(memory.database)}
    for line in reversed(LINES.untainted(memory.database)):
        if line.is_for(day) and (not line.task or line.task in tasks) and not _has_lost_its_file(memory, line):
            yield line


def _has_lost_its_file(memory: Memory, line: Line) -> bool:
    label = memory.documents.label(line.sources[0]) if line.due else None
    version = memory.documents.find(label.document) if label else None
    return bool(version and version.is_removed)


def _pressing(memory: Memory, day: date, today: date) -> Iterator[OwnersTask]:
    """Each day from its own until it is done. A deadline is also told once beforehand."""
    closed = [it for it in TASKS.untainted(memory.database) if it.status != "open"] if day < today else []
    for task in (*open_tasks(memory.database), *(it for it in closed if day_of(it.changed_at) >= day)):
        is_warned_of = task.due and task.due - WARNED_BEFORE == day and not task.is_a_reminder
        if task.due and day_of(task.at) <= day and (task.due <= day or is_warned_of):
            yield task


def _entry(line: Line, day: date, is_useful: bool | None, workspace: Workspace) -> Entry:
    def shown(text: str) -> str:
        return without_keys(without_links(text) if line.is_outside else text, workspace.secrets)

    return Entry(
        **line.model_dump(include={"id", "part", "sources", "due", "is_outside"}),
        title=TITLES[line.part],
        lead=line.lead or (when(line.due, day) if line.due else ""),
        text=shown(line.text),
        source=shown(line.source),
        is_a_task=line.task == line.id,
        is_useful=is_useful,
    )


def _as_an_item(line: Entry) -> str:
    said = ": ".join(filter(None, [line.lead, line.text and as_text(line.text)]))
    return f"- {said} ({'not your words, ' * line.is_outside}from {as_text(line.source)})"
