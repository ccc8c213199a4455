"""What the model hears in the owner's words: a task that is done, and one that is mentioned in passing.

It only points at sentences and says yes or no, so a task is always in the owner's words.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from stillhouse.brief.lines import Line, add_line
from stillhouse.brief.said import News, Place, Said, news_since, said_in
from stillhouse.brief.taking_in import keep_task, set_status, take_in
from stillhouse.brief.wording import Request, box_in, is_the_same_matter, may_finish, may_mention, requests_in
from stillhouse.errors import CallFailed, ModelUnavailable
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat, Task
from stillhouse.llm.choices import YES_OR_NO, odds_of
from stillhouse.llm.fence import Fence
from stillhouse.llm.prompts import fill
from stillhouse.llm.schema import Constraints
from stillhouse.memory.memory import Memory
from stillhouse.memory.tasks import TASKS, OwnersTask, open_tasks
from stillhouse.runs.driver import Driver
from stillhouse.runs.pipeline import Pipeline, RunContext, one_result
from stillhouse.store.lineage import link
from stillhouse.store.records import Record, make_id
from stillhouse.store.shelf import Shelf, Shelved
from stillhouse.text.dates import days_in, in_words
from stillhouse.text.periods import day_of
from stillhouse.workspace import Workspace

FADES_AFTER = timedelta(days=7)
MENTIONS_FOR_A_TASK = 2
MOST_SENTENCES = 30
MOST_REPORTS = 12
SURELY_DONE = 0.5

_LISTENED = "listened"


class Intent(Shelved):
    text: str
    sources: tuple[str, ...]
    """The episodes in which the owner mentioned it."""
    mentioned_at: datetime


INTENTS = Shelf("intents", Intent, 30)


class _Report(Record):
    """A statement that may say that a task is done."""

    task: OwnersTask
    said: Said


class ListenSnapshot(Record):
    task: Task
    today: date
    sentences: list[Said]
    reports: list[_Report]


class Heard(Record):
    mentions: list[Said]
    done: list[_Report]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        for mention in self.mentions:
            _mention(memory, mention)
        for report in self.done:
            if TASKS.get(memory.database, report.task.id) == report.task:
                set_status(memory, report.task, "done", report.said.at, report.said.by)
                _tell(memory, report.said, "Done, by your word", report.task.text)
        return Counter(self.counts | {"intents.mentioned": len(self.mentions), "tasks.heard_done": len(self.done)})


class _Mentions(Record):
    tasks: list[str]


class _Verdict(Record):
    done: str


def hear(workspace: Workspace, episode: str, task: Task) -> None:
    """At once, so that the reply can confirm it."""
    take_in(workspace)
    logged = workspace.memory.episodes.load(episode)
    with suppress(ModelUnavailable):  # The answer stands, and the task stays open.
        _run(
            workspace,
            workspace.driver(in_background=False),
            task,
            [],
            list(said_in(workspace.memory, logged)) if logged else [],
        )


def listen(workspace: Workspace, driver: Driver) -> News:
    """To all that is new. It calls the model only if the owner has said something."""
    database, now = workspace.database, workspace.clock()
    take_in(workspace)
    news = news_since(workspace.memory, database.fact_as(Place, _LISTENED) or Place(), now)
    if news.is_a_flood:
        news = news._replace(said=[it for it in news.said if it.form != "file"])
    said = [it for it in news.said if it.is_owners and not it.is_removed and now - it.at < FADES_AFTER]
    said = [
        it for it in said if it.form != "event" and not (box_in(it.text, it.day) or any(requests_in(it.text, it.day)))
    ]
    # What has a date is in the brief anyway.
    spoken = [it for it in said if it.form != "file" and may_mention(it.text) and not any(days_in(it.text, it.day))]
    database.count({"intents.sentences_passed_over": len(spoken[:-MOST_SENTENCES])})
    if said:
        task = workspace.task(workspace.settings.heartbeat)
        _run(workspace, driver, task, spoken[-MOST_SENTENCES:], [it for it in said if it.form != "chat"])
    with database.transaction():
        _settle_intents(workspace.memory, now)
        database.set_fact(_LISTENED, news.place.model_dump_json())
    return news


def _run(workspace: Workspace, driver: Driver, task: Task, spoken: Sequence[Said], stated: Sequence[Said]) -> None:
    reports = list(_reports(open_tasks(workspace.database), stated))[-MOST_REPORTS:]
    if spoken or reports:
        driver.promised_id = None  # That is for the answer or the beat.
        today = day_of(workspace.clock())
        driver.once(
            LISTEN, ListenSnapshot(task=task.at_temperature_0(), today=today, sentences=list(spoken), reports=reports)
        )


def _reports(tasks: Sequence[OwnersTask], said: Sequence[Said]) -> Iterator[_Report]:
    """Each statement is held only against the tasks that it shares the most with."""
    for it in (it for it in said if it.is_stated):
        earlier = (task for task in tasks if task.changed_at <= it.at and task.source != it.episode)
        shared = {task: may_finish(it.text, task.text) for task in earlier}
        yield from (_Report(task=task, said=it) for task, count in shared.items() if 0 < count == max(shared.values()))


def _mention(memory: Memory, said: Said) -> None:
    database = memory.database
    if any(is_the_same_matter(task.text, said.text) for task in open_tasks(database)):
        return
    twins = (it for it in INTENTS.untainted(database) if is_the_same_matter(it.text, said.text))
    twin = next(twins, Intent(id=make_id("int", said), text=said.text, sources=(), mentioned_at=said.at))
    sources = tuple(dict.fromkeys([*twin.sources, said.episode]))
    INTENTS.put(database, twin.model_copy(update={"sources": sources, "mentioned_at": said.at}))
    link(database, twin.id, sources)


def _settle_intents(memory: Memory, now: datetime) -> None:
    for intent in INTENTS.untainted(memory.database):
        is_a_task = len(intent.sources) >= MENTIONS_FOR_A_TASK
        if is_a_task:
            said = Said(intent.text, "note", intent.sources[0], now, day_of(now), "", is_owners=True)
            keep_task(memory, Request(intent.text.rstrip("."), None), said)
            _tell(memory, said, "Now a task, since you have mentioned it twice", intent.text)
        if is_a_task or now - intent.mentioned_at >= FADES_AFTER:
            INTENTS.remove(memory.database, intent.id)
            memory.database.count({"intents.scheduled" if is_a_task else "intents.cancelled": 1})


def _tell(memory: Memory, said: Said, lead: str, text: str) -> None:
    """What no reply has confirmed, the brief does."""
    if said.form != "chat":
        source = said.origin or "what you said"
        name = make_id("line", lead, said.episode, text)
        add_line(
            memory.database,
            Line(id=name, part="changed", lead=lead, text=text, source=source, sources=(said.episode,), at=said.at),
        )


def _listen(snapshot: ListenSnapshot, context: RunContext) -> Heard:
    chat = Chat(context.journal, snapshot.task.seeded(context.run.seed))
    today = Section("user", fill(chat.task.prompts["answer-today"], day=in_words(snapshot.today)))
    mentions, done = list[Said](), list[_Report]()
    with suppress(CallFailed):  # They are passed over, or a model that cannot do this would be asked at every beat.
        done += (report for report in snapshot.reports if _is_done(chat, report, today))
        mentions += _mentions(chat, snapshot.sentences, today) if snapshot.sentences else []
        return Heard(mentions=mentions, done=done, counts=+chat.counts)
    return Heard(mentions=mentions, done=done, counts={"intents.failed_calls": 1})


def _is_done(chat: Chat, report: _Report, today: Section) -> bool:
    prompts = chat.task.prompts
    request = fill(prompts["task-report"], task=Fence.defuse(report.task.text), said=Fence.defuse(report.said.text))
    sections = [
        Section("system", fill(prompts["task-done"])),
        Section("system", today.text),
        Section("examples", fill(prompts["task-done-examples"]), priority=0),
        Section("user", request),
    ]
    reply, tokens = chat.choose(sections, _Verdict, {"done": {"enum": ["no", "yes"]}})
    return odds_of(reply.done, tokens, "done", YES_OR_NO).get("yes", 0) > SURELY_DONE


def _mentions(chat: Chat, sentences: Sequence[Said], today: Section) -> list[Said]:
    fence = Fence(chat.task.seed)
    labelled = {f"S{number}": sentence for number, sentence in enumerate(sentences, 1)}
    listed = "\n".join(f"{label}: {sentence.text}" for label, sentence in labelled.items())
    request = fill(chat.task.prompts["heartbeat-intents"], tag=fence.tag, sentences=fence.around(listed))
    limits: Constraints = {"tasks": {"maxItems": len(labelled), "items": {"type": "string", "enum": [*labelled]}}}
    chosen = chat.ask([today, Section("user", request)], _Mentions, limits).tasks
    return [sentence for label, sentence in labelled.items() if label in chosen]


LISTEN = Pipeline("intents", version=2, snapshot_type=ListenSnapshot, work=one_result(_listen))
