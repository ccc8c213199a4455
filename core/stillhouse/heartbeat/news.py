"""The brief's lines about what has happened: to the files, to the owner's questions, and to the agent's own work."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from statistics import median

from stillhouse.brief import LINES, Line, Said, add_line, is_a_standing_fact, is_the_same_matter
from stillhouse.chat import Actions, exchange_of
from stillhouse.checking import borne_out, contradicting, grounds_behind, has_a_detail
from stillhouse.contemplation import best_insight
from stillhouse.heartbeat.goals import QUESTIONS, Jotting
from stillhouse.heartbeat.requests import CLOSED, GAP, MOST_OPEN, OPEN, Request, submit
from stillhouse.memory.excerpt import episode_of
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.outbox import Outbox
from stillhouse.persona.actions import Kind
from stillhouse.progress import no_progress
from stillhouse.recall import Evidence, Query, Recall
from stillhouse.store.lineage import link
from stillhouse.store.records import make_id
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt
from stillhouse.trust import doubts_in
from stillhouse.workspace import Workspace

LATELY = timedelta(days=7)
MOST_NAMED = 6
MOST_COMPARED = 30
MOST_LESSONS = 3
ASKED_TOO_OFTEN = 2
TEXT_CHARACTERS = 300

_NOTES: tuple[Kind, ...] = ("excerpt",)


def gather_news(workspace: Workspace) -> None:
    """No model is asked."""
    memory, now = workspace.memory, workspace.clock()
    with workspace.writing("brief"), memory.database.transaction():
        standing = [*_waiting(workspace), *_doubts(memory, now)]
        for line in LINES.latest(memory.database):
            if line.id.startswith("wait-") and line.id not in {it.id for it in standing}:
                LINES.remove(memory.database, line.id)
        for line in (*standing, *(it for news in _NEWS for it in news(memory, now))):
            add_line(memory.database, line)


def compare_notes(workspace: Workspace, new: Sequence[Said]) -> None:
    """Each new statement of a figure or a day is held against what recall finds for it."""
    memory = workspace.memory
    stated = [it for it in new if it.form == "file" and it.is_owners and not it.is_removed and has_a_detail(it.text)]
    stated = [it for it in stated if is_a_standing_fact(it.text)]
    for said in stated[-MOST_COMPARED:]:
        recall = Recall(workspace, workspace.embed_patterns(no_progress), Reader.OWNER)
        grounds = grounds_behind(memory, recall.gather(Query(said.text), _NOTES).evidence, ())
        others = [it for it in grounds if it.note and not it.is_outside and not it.is_a_diary]
        line = contradicting(said.text, others)
        if line and is_a_standing_fact(line.text):
            texts = sorted([f"“{said.text}” in {said.origin}", f"“{line.text}” in {line.ground.note}"])
            found = Line(
                id=make_id("line", texts),
                part="disagreeing",
                text=", but ".join(texts),
                source=said.origin,
                sources=(said.episode, episode_of(line.ground.id)),
                at=said.at,
            )
            add_line(memory.database, found)


def tell_lessons(workspace: Workspace) -> None:
    """The last day's that their sources bear out. What the owner has said themselves is no news to them."""
    memory, now = workspace.memory, workspace.clock()
    patterns = [memory.patterns.get(number, now) for number in memory.patterns.learned_since(now - timedelta(days=1))]
    for pattern in [it for it in patterns if it.source_type != "owner" and it.run_id][-MOST_LESSONS:]:
        grounds = grounds_behind(memory, [Evidence(kind="pattern", id=pattern.id)], ())
        for passed in borne_out(pattern.text, pattern.text, grounds):
            found = Line(
                id=make_id("line", pattern.id),
                part="learned",
                text=passed.text,
                source=pattern.id,
                sources=(pattern.id,),
                at=pattern.learned_at,
                is_outside=True,
            )
            add_line(memory.database, found)


def _waiting(workspace: Workspace) -> Iterator[Line]:
    database = workspace.database
    for content in (stored.content for stored in workspace.gate.proposals.with_status("pending")):
        yield _waits(content.id, "A proposal", content.title, content.created_at, is_outside=True)
    for request in OPEN.untainted(database):
        yield _waits(request.id, "It asks you", request.text, request.at, is_outside=request.outside)
    drafts = Outbox(database).with_status(["waiting"])
    if drafts:
        at = max(draft.created_at for draft in drafts)
        yield Line(id=make_id("wait", at), part="waiting", lead=f"{len(drafts)} draft(s)", source="the outbox", at=at)


def _waits(name: str, lead: str, text: str, at: datetime, *, is_outside: bool) -> Line:
    return Line(
        id=make_id("wait", name),
        part="waiting",
        lead=lead,
        text=excerpt(text, TEXT_CHARACTERS),
        source=name,
        sources=(name,),
        at=at,
        is_outside=is_outside,
    )


def _insight(memory: Memory, now: datetime) -> Iterator[Line]:
    insight = best_insight(memory.database, now)
    if insight:
        yield Line(
            id=make_id("line", insight.id),
            part="learned",
            lead="A thought, which no note bears out",
            text=insight.content,
            source=insight.id,
            sources=(insight.id,),
            at=insight.time,
            is_outside=True,
        )


def _doubts(memory: Memory, now: datetime) -> Iterator[Line]:
    for doubt in doubts_in(memory):
        ids = (doubt.earlier.id, doubt.later.id)
        text = f"“{doubt.earlier.text}”, but “{doubt.later.text}”"
        yield Line(
            id=make_id("wait", ids), part="disagreeing", text=text, source=" and ".join(ids), sources=ids, at=now
        )


def _changed_files(memory: Memory, now: datetime) -> Iterator[Line]:
    """One line for each whole day. Letters have their own part."""
    for day in (day_of(now) - timedelta(days=age) for age in range(LATELY.days - 1, 0, -1)):
        name = make_id("line", "changed", day)
        changes = [] if LINES.get(memory.database, name) else memory.documents.changes_to_texts(day)
        named = list({change.name: change for change in changes}.values())
        if named:
            shown = named[:MOST_NAMED]
            yield Line(
                id=name,
                part="changed",
                lead=f"{len(named):,} file{'s' * (len(named) > 1)} on {day:%A}",
                text=", ".join([*(f"{it.name} {it.action}" for it in shown), *["…"] * (shown != named)]),
                source="imports --changes",
                sources=tuple(
                    part
                    for it in shown
                    for part in (*it.added, *it.removed, *memory.documents.get(it.document).parts)[:1]
                ),
                at=changes[-1].at,
            )


def _unanswered(memory: Memory, now: datetime) -> Iterator[Line]:
    """Each is told once, and becomes an open question. If the owner asks again, they are asked for the answer."""
    database = memory.database
    asked: list[tuple[Line, list[str]]] = []
    for action in Actions(database).declined_since(now - LATELY):
        exchange = exchange_of(memory, action)
        text = excerpt(exchange.question, TEXT_CHARACTERS) if exchange else ""
        episodes = next((episodes for line, episodes in asked if is_the_same_matter(line.text, text)), None)
        if episodes:
            episodes.append(action.episode)
        elif text and not action.authors:
            source = f"your question on {day_of(action.at)}"
            line = Line(
                id=make_id("line", action.id),
                part="unanswered",
                text=text,
                source=source,
                sources=(action.episode,),
                at=action.at,
            )
            asked.append((line, [action.episode]))
    requests = [it for it in (*OPEN.latest(database), *CLOSED.latest(database)) if it.about == GAP]
    for line, episodes in asked:
        question = Jotting(id=make_id("ques", line.id), at=line.at, text=line.text, outside=False)
        if any(is_the_same_matter(request.question, line.text) for request in requests):
            continue
        if len(episodes) >= ASKED_TOO_OFTEN and len(OPEN.latest(database)) < MOST_OPEN:
            request = Request.for_a_gap(make_id("req", line.id), line.text, now)
            submit(database, request)
            link(database, request.id, episodes)
            QUESTIONS.remove(database, question.id)
            LINES.remove(database, line.id)
            yield _waits(request.id, "It asks you", request.text, now, is_outside=False)
        elif LINES.get(database, line.id) is None:
            QUESTIONS.put(database, question)
            link(database, question.id, line.sources)
            yield line


def _received(memory: Memory, now: datetime) -> Iterator[Line]:
    yesterday = day_of(now) - timedelta(days=1)
    looks = [it for it in Outbox(memory.database).receptions(now - 2 * LATELY) if day_of(it.at) == yesterday]
    scores = [look.score for look in looks if look.score is not None]
    if scores:
        replies = sum(look.replies for look in looks)
        lead = (
            f"{len(scores)} looked at yesterday: median score {median(scores):g}, best {max(scores)}, {replies} replies"
        )
        yield Line(id=make_id("line", "received", yesterday), part="received", lead=lead, source="the outbox", at=now)


_NEWS = (_changed_files, _unanswered, _received, _insight)
