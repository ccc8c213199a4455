"""Contemplation for other assistants. Only thinking needs the model, so all else answers at once."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from stillhouse.contemplation import thinking
from stillhouse.contemplation.insights import MOST_WORKING, Insight, Insights
from stillhouse.contemplation.thinking import CONTEMPLATE
from stillhouse.contemplation.thoughts import ASSISTANT, SCRATCH_LASTS, Thought, Thoughts, ThoughtType
from stillhouse.contemplation.vault import file_notes, remove_notes
from stillhouse.errors import BadInput, Conflict, StillhouseError
from stillhouse.llm.budget import estimate_tokens
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.audiences import Audiences
from stillhouse.memory.readers import Reader
from stillhouse.memory.revocation import revoked_authors
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.audiences import character_for
from stillhouse.persona.files import IDENTITY
from stillhouse.progress import no_progress
from stillhouse.recall import FROM_MEMORY, Evidence, Query, Recall
from stillhouse.store.database import Database
from stillhouse.store.records import Record
from stillhouse.text import english
from stillhouse.text.clean import one_line, visible
from stillhouse.text.english import any_of, pattern
from stillhouse.text.hazards import has_secret
from stillhouse.text.sentences import excerpt
from stillhouse.workspace import Workspace

DEFAULT_THRESHOLD = 5
MAX_THOUGHT_CHARACTERS = 8000
RELATED_THOUGHTS = 3
SEARCHED_THOUGHTS = 100
RELATED_CHARACTERS = 600
LEAST_LIKENESS = 0.25

_MUSES = pattern(any_of(english.FOR_AN_OPINION, english.WONDERING, english.FLOATING, ["why"]))


class LastThought(Record):
    """Without its text, which is one assistant's words."""

    id: str
    thought_type: ThoughtType
    time: datetime
    outcome: str


class Contemplation(Record):
    running: bool
    queue_size: int
    last_thought: LastThought | None
    uptime_seconds: int
    threshold: int
    problem: str | None
    """Why the queue is not moving, or a note could not be written."""


class Receipt(Record):
    id: str
    queue_size: int
    running: bool
    """If not, the thought waits for `start_contemplation`."""


class MemoryStats(Record):
    working_set: int
    working_set_limit: int
    unused: int
    """Of those, how many are at or above the threshold and have not been given out."""
    kept: int
    scratch_notes: int
    queue_size: int
    threshold: int
    counts: dict[str, int]


class Cleared(Record):
    cleared: int


def contemplation_status(database: Database, reader: Reader, now: datetime) -> Contemplation:
    since = database.fact("contemplating_since")
    latest = Audiences(database).only_for(reader, Thoughts(database).scratch(now, 1), lambda thought: thought.id)
    put_off = Thoughts(database).last_put_off()
    ended = [LastThought(id=t.id, thought_type=t.type, time=t.thought_at or now, outcome=t.outcome) for t in latest]
    return Contemplation(
        running=bool(since),
        queue_size=Thoughts(database).count(queued=True),
        last_thought=ended[0] if ended else None,
        uptime_seconds=max(int((now - datetime.fromisoformat(since)).total_seconds()), 0) if since else 0,
        threshold=_threshold(database),
        problem=database.fact("contemplation_problem")
        or (f"A thought is put off. {put_off.outcome}" if put_off and put_off.reader <= reader else None),
    )


def set_running(workspace: Workspace, reader: Reader, running: bool) -> Contemplation:
    with _changing(workspace):
        since = workspace.database.fact("contemplating_since") or workspace.clock().isoformat()
        workspace.database.set_fact("contemplating_since", since if running else "")
    return contemplation_status(workspace.database, reader, workspace.clock())


def set_threshold(workspace: Workspace, reader: Reader, threshold: int) -> Contemplation:
    with _changing(workspace):
        workspace.database.set_fact("insight_threshold", str(threshold))
    return contemplation_status(workspace.database, reader, workspace.clock())


def send_thought(workspace: Workspace, reader: Reader, type_: ThoughtType, content: str, priority: int) -> Receipt:
    content = visible(content).strip()
    if not content:
        raise BadInput("The thought is empty. Say what to think about.")
    if has_secret(content, workspace.secrets):
        raise BadInput("The thought seems to hold a secret, and thoughts are stored. Take it out.")
    room = workspace.settings.model.context_tokens // 2
    if estimate_tokens(content) > room:
        raise BadInput(f"The thought is longer than {room:,} tokens, which is half the model's window. Shorten it.")
    _require_welcome(workspace.database)
    with workspace.writing("thought"):
        thought = Thoughts(workspace.database).add(reader, type_, content, priority, workspace.clock())
    status = contemplation_status(workspace.database, reader, workspace.clock())
    return Receipt(id=thought.id, queue_size=status.queue_size, running=status.running)


def think_over(workspace: Workspace) -> bool:
    """Queue the fullest thing that the owner has wondered about in the last day. Return whether there was one."""
    database, now = workspace.database, workspace.clock()
    if not database.fact("contemplating_since") or ASSISTANT in revoked_authors(database):
        return False
    taken = {thought.source for thought in Thoughts(database).all()}
    chats = (
        it
        for it in workspace.memory.episodes.latest(SEARCHED_THOUGHTS, since=now - timedelta(days=1))
        if it.episode.kind == "chat"
    )
    musings = [
        it
        for it in chats
        if it.id not in taken and _MUSES.search(it.episode.text) and not has_secret(it.episode.text, workspace.secrets)
    ]
    for logged in sorted(musings, key=lambda it: it.episode.characters)[-1:]:
        with workspace.writing("thought"):
            Thoughts(database).add(
                Reader.OWNER, "question", excerpt(logged.episode.text, RELATED_CHARACTERS), 10, now, logged.id
            )
    return bool(musings)


def best_insight(database: Database, now: datetime) -> Insight | None:
    """Of yesterday and the night, if it is significant."""
    found = [it for it in Insights(database, Reader.OWNER).working(now) if it.significance >= _threshold(database)]
    return max(found, key=lambda insight: insight.significance, default=None)


def take_insights(workspace: Workspace, reader: Reader, type_: ThoughtType | None, limit: int) -> list[Insight]:
    with _changing(workspace):
        return Insights(workspace.database, reader).take(
            type_, _threshold(workspace.database), limit, workspace.clock()
        )


def rate_insight(workspace: Workspace, reader: Reader, insight_id: str, useful: bool) -> Insight:
    with _changing(workspace):
        return Insights(workspace.database, reader).rate(insight_id, useful, workspace.clock())


def clear_scratch(workspace: Workspace) -> Cleared:
    """The queue and the insights stay."""
    with _changing(workspace):
        return Cleared(cleared=Thoughts(workspace.database).clear_scratch())


def memory_stats(workspace: Workspace, reader: Reader) -> MemoryStats:
    with _changing(workspace):
        database = workspace.database
        threshold = _threshold(workspace.database)
        working = Insights(database, reader).working(workspace.clock())
        counts = database.counts().items()
        return MemoryStats(
            working_set=len(working),
            working_set_limit=MOST_WORKING,
            unused=sum(not insight.used and insight.significance >= threshold for insight in working),
            kept=Insights(database, reader).count_kept(),
            scratch_notes=Thoughts(database).count(queued=False),
            queue_size=Thoughts(database).count(queued=True),
            threshold=threshold,
            counts={name.partition(".")[2]: amount for name, amount in counts if name.startswith("contemplation.")},
        )


def think_next(workspace: Workspace) -> bool:
    """Return whether there was a thought that could be thought through."""
    database = workspace.database
    blocked = list[ThoughtType]()
    problem = ""
    has_thought = False
    is_running = contemplation_status(workspace.database, Reader.OWNER, workspace.clock()).running
    while is_running and not has_thought:
        thought = Thoughts(database).next(blocked, workspace.clock())
        if thought is None:
            break
        try:
            _think(workspace, thought)
            has_thought = True
        except StillhouseError as error:  # Another type may have another model, or a sound prompt.
            blocked.append(thought.type)
            problem = str(error)
    with _changing(workspace):
        try:
            file_notes(database, workspace.vault)
        except OSError as error:
            problem = f"A note cannot be written ({error.strerror}), and waits. Check contemplation.folder."
        if problem != (database.fact("contemplation_problem") or ""):
            database.set_fact("contemplation_problem", problem)
    return has_thought


def _think(workspace: Workspace, thought: Thought) -> None:
    _require_welcome(workspace.database)
    settings = workspace.settings.contemplation
    with workspace.writing("contemplate"):
        task = workspace.task(settings, getattr(settings, f"{thought.type}_model"))
        embedder = workspace.embed_patterns(no_progress)
        character = character_for(
            workspace.database, workspace.gate.record_edits(workspace.clock()).texts, thought.reader
        )
        snapshot = thinking.ThoughtSnapshot(
            task=task,
            space=embedder.space,
            identity=character.get(IDENTITY, ""),
            thought=thought,
            earlier=_related(workspace.database, workspace.clock(), thought, embedder),
            recalled=Recall(workspace, embedder, thought.reader).gather(Query(thought.content), FROM_MEMORY).evidence,
        )
        workspace.run_once(CONTEMPLATE, snapshot, in_background=True)


def _related(database: Database, now: datetime, thought: Thought, embedder: Embedder) -> list[Evidence]:
    revoked = set(revoked_authors(database))
    scratch = Thoughts(database).scratch(now, SEARCHED_THOUGHTS)
    scratch = Audiences(database).only_for(thought.reader, scratch, lambda other: other.id)
    earlier = [other for other in scratch if revoked.isdisjoint(other.authors)]
    likeness = TextVectors(database, embedder).likeness(thought.content, [t.content for t in earlier])
    nearest = sorted(zip(likeness, earlier, strict=True), key=lambda pair: -pair[0])[:RELATED_THOUGHTS]
    return [
        Evidence(
            kind="message",
            id=other.id,
            label="an earlier thought of an assistant's, and your notes on it",
            text=f"{excerpt(one_line(other.content), RELATED_CHARACTERS)}{thinking.NOTES_FOLLOW}{other.notes}".strip(),
            authors=other.authors,
        )
        for alike, other in nearest
        if alike >= LEAST_LIKENESS
    ]


@contextmanager
def _changing(workspace: Workspace) -> Iterator[None]:
    """A transaction in which what is too old has gone."""
    database = workspace.database
    now = workspace.clock()
    with workspace.writing("contemplation"), database.transaction():
        database.count({"contemplation.scratch_expired": Thoughts(database).clear_scratch(now - SCRATCH_LASTS)})
        Insights(database, Reader.OWNER).expire(now)
        yield


def _require_welcome(database: Database) -> None:
    if ASSISTANT in revoked_authors(database):
        raise Conflict(f"The owner has revoked the author {ASSISTANT}, so no thought is taken or thought through.")


def _threshold(database: Database) -> int:
    return int(database.fact("insight_threshold") or DEFAULT_THRESHOLD)


def erase_insights(database: Database, vault: Path, ids: Collection[str]) -> None:
    remove_notes(database, vault, ids)
    Insights(database, Reader.OWNER).erase(ids)
    Thoughts(database).erase(ids)
