"""`revoke`: takes back all that came from calls which saw an author, and can give it back."""

import difflib
from collections.abc import Iterable
from datetime import datetime

from stillhouse.errors import BadInput, NotFound
from stillhouse.memory.episode import author_name, shown_name
from stillhouse.memory.memory import Memory
from stillhouse.memory.states import State
from stillhouse.store.database import Database
from stillhouse.store.lineage import ERASED, author_node, known_authors, retaint
from stillhouse.store.records import Record


class Affected(Record):
    id: str
    text: str


class Revocation(Record):
    author: str
    applied: bool
    withdrawn: list[Affected]
    reopened: list[Affected]
    """Live again: what a withdrawn pattern had closed or absorbed, or after an undo, what was withdrawn."""
    also_changed: list[Affected]
    """Their support, trust or state changed in some other way."""
    kept: list[Affected]
    """They came from this author's calls, but the owner has vouched for them."""
    requeued_episodes: int
    """Other authors' episodes that were in those calls, and will be read again."""
    ignored_episodes: int
    """All episodes by revoked authors."""


def revoked_authors(database: Database) -> list[str]:
    nodes = database.column("SELECT author FROM revoked ORDER BY 1")
    return [node.removeprefix(author_node("")) for node in nodes]


def revoke(memory: Memory, typed_name: str, now: datetime, *, undo: bool, apply: bool) -> Revocation:
    """A preview does the same work and rolls it back, so it cannot differ from the real thing."""
    database = memory.database
    author = find_author(memory.database, typed_name)
    if undo != (author in revoked_authors(database)):
        problem = "is not revoked, so there is nothing to undo" if undo else "is revoked already. `--undo` reverses it"
        raise BadInput(f"{shown_name(author)} {problem}.")
    with database.transaction(keep=apply):
        before = memory.states.all()
        unread_before = {item.episode for item in memory.episodes.unread()}
        set_revoked(memory, author, not undo, now)
        nodes, states = follow_taint(memory, now)
        reopened = [number for number, state in states.items() if state == "live"]
        withdrawn = [number for number, state in states.items() if state == "withdrawn"]
        changed = {row[0] for row in memory.states.all() - before} - {*reopened, *withdrawn}
        written = memory.patterns.numbers_among(nodes)
        kept = [] if undo else [number for number in written if memory.grounds.last_action(number) == "vouch"]
        database.count({"decisions.unrevoke" if undo else "decisions.revoke": 1})
        return Revocation(
            author=shown_name(author),
            applied=apply,
            withdrawn=_described(memory, withdrawn),
            reopened=_described(memory, reopened),
            also_changed=_described(memory, changed - set(kept)),
            kept=_described(memory, kept),
            requeued_episodes=len({item.episode for item in memory.episodes.unread()} - unread_before),
            ignored_episodes=memory.episodes.count_ignored(),
        )


def set_revoked(memory: Memory, author: str, is_revoked: bool, now: datetime) -> None:
    """`follow_taint` has to come after it."""
    memory.grounds.add_decision(author_node(author), "revoke" if is_revoked else "unrevoke", now)
    sql = "INSERT INTO revoked VALUES (?)" if is_revoked else "DELETE FROM revoked WHERE author = ?"
    memory.database.execute(sql, author_node(author))


def follow_taint(memory: Memory, now: datetime) -> tuple[set[str], dict[int, State]]:
    """After a revocation or an erasure. Return the nodes whose mark changed, and the patterns' new states."""
    database = memory.database
    nodes = retaint(database, [ERASED, *map(author_node, revoked_authors(database))])
    for episode in memory.sources.episodes_read_by(nodes):
        memory.update_unread(episode)
    judged = memory.grounds.judged_in(nodes)
    supported = memory.grounds.supported_by(nodes)
    states = memory.states.refresh([*judged, *supported], now)
    memory.patterns.queue_for_judging([*judged, *(number for number, state in states.items() if state == "live")])
    return nodes, states


def find_author(database: Database, typed: str) -> str:
    by_shown_name = {shown_name(author): author for author in known_authors(database)}
    name = author_name(typed)
    if name in by_shown_name.values():
        return name
    if name in by_shown_name:
        return by_shown_name[name]
    likely = difflib.get_close_matches(name, by_shown_name, 1)
    fix = f"Did you mean {likely[0]}?" if likely else "`stillhouse why ID` shows a pattern's authors."
    raise NotFound(f"No episode has the author {name}. {fix}")


def _described(memory: Memory, numbers: Iterable[int]) -> list[Affected]:
    return [Affected(id=pattern.id, text=pattern.text) for pattern in memory.patterns.texts(sorted(set(numbers)))]
