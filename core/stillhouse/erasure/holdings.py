"""All that holds words in a home, in one shape. A new store needs a function here, and a line in `scrubbing`."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from stillhouse.chat import Actions
from stillhouse.contemplation import Insights, Thoughts, notes_in
from stillhouse.erasure.wording import ID, texts_in
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.memory.readers import Reader
from stillhouse.outbox import Outbox
from stillhouse.persona.audiences import IN_EVERY_PROMPT, INSTRUCTION
from stillhouse.persona.audit import Audit
from stillhouse.persona.files import kind_and_name
from stillhouse.persona.proposals import Proposals
from stillhouse.store.database import Database
from stillhouse.store.lineage import drawn_on, origins, parents
from stillhouse.store.shelf import all_shelved

# Nodes for what prompts hold without a record of it.
ANYTHING = "anything"
CHARACTER = "character"
PRECEDENTS = "precedents"

UNDATED = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Held:
    """Several may have one id, as a draft has a row and its decisions."""

    id: str
    at: datetime = UNDATED
    written: Sequence[str] = ()
    """By a model, or by someone who was answering one. It may repeat what this came from."""
    given: Sequence[str] = ()
    """By the owner or an outsider, of their own accord."""
    sources: Sequence[str] = ()
    """What it came from, besides what lineage says."""
    may_have_seen: Sequence[str] = ()
    """The same, if it is not older than what is erased."""


def holdings(memory: Memory, vault: Path, episodes: Iterable[Logged]) -> Iterator[Held]:
    """Of the episodes, only those given. Runs and jobs are left out, since nothing is made from them."""
    database = memory.database
    yield from (_episode(database, logged) for logged in episodes)
    yield from _decisions(memory)
    yield from _patterns(memory)
    yield from _actions(memory)
    yield from _proposals(database)
    yield from _character(database)
    yield from _contemplation(database, vault)
    for name, record in all_shelved(database):
        if ID.fullmatch(name):
            yield _record(name, record, [*_unless_traced(database, name), CHARACTER, PRECEDENTS])


def answer_of(logged: Logged) -> str | None:
    """The answer, draft or insight that an episode is a record of."""
    details = logged.episode.details
    return details.get("answer") or details.get("insight")


def _episode(database: Database, logged: Logged) -> Held:
    episode = logged.episode
    made = answer_of(logged)
    if not (made or episode.kind == "case") or episode.kind == "chat":
        texts = [*(passage.text for passage in episode.passages), episode.details.get("file", "")]
        return Held(logged.id, logged.recorded_at, given=texts)
    heard = [
        passage
        for passage in episode.passages
        if passage.role != "thought" and (passage.role == "message" or passage.voice == "external")
    ]
    is_the_owners = all(passage.voice != "own" for passage in episode.passages)
    is_known = is_the_owners or bool(made and Actions(database).has(made))
    return Held(
        logged.id,
        logged.recorded_at,
        written=[passage.text for passage in episode.passages if passage not in heard],
        given=[passage.text for passage in heard],
        sources=list(filter(None, [made, episode.details.get("question"), episode.details.get("thought")])),
        may_have_seen=() if is_known else _unless_traced(database, made or logged.id),
    )


def _decisions(memory: Memory) -> Iterator[Held]:
    """The log keeps what the database has since replaced or dropped. A record's first quote is its subject."""
    for logged in memory.episodes.decisions():
        details = logged.episode.details
        for subject in details["quotes"].split()[:1]:
            unknown = _unless_traced(memory.database, subject) if subject.startswith("req-") else ()
            yield Held(subject, logged.recorded_at, list(texts_in(json.loads(details["record"]))), (), (), unknown)


def _patterns(memory: Memory) -> Iterator[Held]:
    for name, texts in memory.patterns.all_words():
        yield Held(name, written=texts)


def _actions(memory: Memory) -> Iterator[Held]:
    database = memory.database
    last_turns: dict[str, str] = {}
    for action in Actions(database).all():
        yield Held(
            action.id,
            action.at,
            written=[action.summary, *action.skills],
            sources=[*action.drew_on, *filter(None, [action.conversation and last_turns.get(action.conversation)])],
            may_have_seen=[*([] if action.character else [CHARACTER]), *_if_any_is_lost(database, action.recalled)],
        )
        last_turns[action.conversation] = action.id
    for draft in Outbox(database).all():
        yield Held(draft.id, draft.created_at, written=[draft.title, draft.text, draft.note])


def _proposals(database: Database) -> Iterator[Held]:
    proposals = Proposals(database).all()
    for stored in proposals:
        content = stored.content
        notes = [event.note for event in Audit(database).about(content.id) if event.action in ("rejected", "stale")]
        texts = [*texts_in(content.model_dump(mode="json")), *notes]
        drawn = drawn_on(database, content.id)
        unknown = _if_any_is_lost(database, drawn) if drawn else [CHARACTER, PRECEDENTS]
        yield Held(content.id, content.created_at, written=texts, may_have_seen=unknown)
    yield Held(PRECEDENTS, sources=[it.content.id for it in proposals if it.status in ("rejected", "rolled_back")])


def _character(database: Database) -> Iterator[Held]:
    audit = Audit(database)
    for event in audit.revisions():
        for change in (change for change in event.changes if change.after):
            node = f"text:{change.after}"
            kind, name = kind_and_name(change.path)
            # It was found beside a database that was older than it.
            is_unknown = Reader.OWNER.node in parents(database, node) and event.note != INSTRUCTION
            texts = [name, audit.text(change.after) or ""]
            yield Held(node, event.at, written=texts, may_have_seen=[ANYTHING] if is_unknown else [])
            if kind in (*IN_EVERY_PROMPT, "goals", "recipe"):
                yield Held(CHARACTER, sources=[node])


def _contemplation(database: Database, vault: Path) -> Iterator[Held]:
    for thought in Thoughts(database).all():
        given = [] if thought.source else [thought.content]
        yield Held(thought.id, thought.sent_at, written=[thought.notes, thought.content][: 2 - len(given)], given=given)
    for insight in Insights(database, Reader.OWNER).all():
        unknown = _unless_traced(database, insight.id)
        yield Held(insight.id, insight.time, written=[insight.title, insight.content], may_have_seen=unknown)
    for name, note in notes_in(vault):
        yield Held(name, written=[note], may_have_seen=_unless_traced(database, name))


def _record(name: str, record: str, may_have_seen: Sequence[str]) -> Held:
    fields = json.loads(record)
    at = datetime.fromisoformat(fields["at"]) if "at" in fields else UNDATED
    return Held(name, at, written=list(texts_in(fields)), may_have_seen=may_have_seen)


def _if_any_is_lost(database: Database, nodes: Iterable[str]) -> list[str]:
    """The line of descent breaks at a pattern or a proposal that went with a database."""
    is_broken = any(node.startswith(("pat-", "prop-")) and not origins(database, node) for node in nodes)
    return [ANYTHING] if is_broken else []


def _unless_traced(database: Database, node: str) -> list[str]:
    """What a lost database or an earlier release has left without lineage may have come from anything."""
    made_from = [origin for origin in origins(database, node) if ID.fullmatch(origin)]
    # A kept insight has its own episode for a parent.
    is_traced = any(not (node.startswith("ins-") and origin.startswith("ep-")) for origin in made_from)
    return [] if is_traced else [ANYTHING]
