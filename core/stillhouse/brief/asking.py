"""Messages that code answers: a request for a reminder, and a question about the tasks, the brief or prepared work."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from stillhouse.brief.lines import LINES
from stillhouse.brief.page import as_text, brief_of, when
from stillhouse.brief.said import Said, typed_in
from stillhouse.brief.taking_in import list_tasks
from stillhouse.brief.wording import Request, matter_of, requests_in
from stillhouse.memory.tasks import OwnersTask
from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.moods import asks_for_a_text
from stillhouse.text.periods import day_of, periods_in
from stillhouse.text.words import stems
from stillhouse.workspace import Workspace

LONGEST_QUESTION = 120
MOST_LISTED = 50
NOT_STORED = "No task was kept, since nothing of this conversation is stored."

_ASKS = r"\A\W*(?:\w+ ){0,2}?(?:what|what['’]s|which|anything|is there|do I|show|list|give|tell|my|any)\b"
_BRIEF = pattern(
    r"\A\W*(?:(?:please|show|give|me|what['’]?s|what|is|in|my|the|today['’]s|morning|daily)\W+)*brief(?:ing)?"
    r"(?:\W+(?:me|for|today|please))*\W*\Z"
)
_TASKS = pattern(rf"{_ASKS}.*{any_of(english.OF_TASKS)}|\A\W*(?:tasks|to-?dos?|reminders)\W*\Z")
_WORK = pattern(rf"{_ASKS}.*{any_of(english.OF_PREPARED_WORK)}|\A\W*where.*\bdraft\b")
_OWN_WORDS = stems(" ".join([*english.OF_TASKS, *english.OF_PREPARED_WORK, *english.AROUND_TASKS, *english.WEEKDAYS]))


class Told(NamedTuple):
    text: str
    sources: Sequence[str] = ()


def about_the_day(workspace: Workspace, message: str, *, is_stored: bool) -> Told | None:
    """None for any other message."""
    now = workspace.clock()
    today = day_of(now)
    sentences = _requests(message, now)
    asked = list(sentences.values())
    is_all = all(found or not matter_of(text) for text, found in sentences.items())
    if any(asked) and is_all and not (asks_for_a_text(message) and message.rstrip().endswith("?")):
        blank = {"id": "", "source": "", "at": now, "changed_at": now}
        tasks = [OwnersTask.model_validate(blank | request._asdict()) for found in asked for request in found]
        return Told("\n".join(task.confirmation for task in tasks) if is_stored else NOT_STORED)
    if len(message) > LONGEST_QUESTION or any(asked):
        return None
    if _BRIEF.match(message):
        brief = brief_of(workspace, None)
        return Told(brief.markdown, [source for line in brief.lines for source in line.sources])
    subject = matter_of(message) - _OWN_WORDS
    if _TASKS.search(message) and not subject:
        return _tasks(list_tasks(workspace, closed=False), message, today)
    return _work(workspace, subject) if _WORK.search(message) else None


def makes_a_task(message: str, now: datetime) -> bool:
    return any(_requests(message, now).values())


def _requests(message: str, now: datetime) -> dict[str, list[Request]]:
    """By sentence."""
    said = typed_in(message, Said("", "chat", "", now, day_of(now), "", is_owners=True))
    return {it.text: list(requests_in(it.text, it.day)) for it in said}


def _tasks(tasks: Sequence[OwnersTask], message: str, today: date) -> Told:
    last = next((period.last for period in periods_in(message, today)), date.max)
    wanted = [task for task in tasks if (task.due or today) <= last]
    lines = [f"- {when(task.due, today)}: {as_text(task.text)}" for task in wanted[:MOST_LISTED]]
    later = len(tasks) - len(lines)
    head = f"{len(wanted)} task{' is' if len(wanted) == 1 else 's are'} left." if wanted else "No task is left."
    rest = [f"`stillhouse tasks` lists {later} more."] * bool(later)
    return Told("\n\n".join(filter(None, [head, "\n".join(lines), *rest])), [it.source for it in wanted[:MOST_LISTED]])


def _work(workspace: Workspace, subject: frozenset[str]) -> Told | None:
    prepared = (line for line in LINES.untainted(workspace.database) if line.part == "prepared" and not line.is_outside)
    found = [line for line in prepared if subject <= stems(f"{line.lead} {line.text} {line.source}")][:MOST_LISTED]
    said = "\n".join(f"- {line.lead}: {as_text(line.text)} (from {as_text(line.source)})" for line in found)
    return Told(said, [source for line in found for source in line.sources]) if found else None
