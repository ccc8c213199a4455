"""`why`: the chain from a pattern down to episodes and authors, or from an episode up to its patterns."""

import re
from datetime import datetime

from stillhouse.errors import NotFound
from stillhouse.memory.episode import Passage, SourceType, shown_name
from stillhouse.memory.grounds import Support
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.states import StateChange
from stillhouse.persona.audiences import character_for
from stillhouse.persona.dependents import dependents
from stillhouse.persona.files import Files, read_files
from stillhouse.store.database import Database
from stillhouse.store.home import Home
from stillhouse.store.records import Record
from stillhouse.tracing.lineage import Lineage, lineage_of, unknown
from stillhouse.workspace import Workspace


class EpisodeTrace(Record):
    id: str
    intact: bool
    erased: bool = False
    kind: str | None = None
    at: datetime | None = None
    source_type: SourceType | None = None
    authors: tuple[str, ...] = ()
    passages: tuple[Passage, ...] | None = None
    """Only on request. Even the agent's own passages quote outsiders."""


class SourceTrace(Record):
    id: str
    run_id: str | None
    learned_at: datetime
    authors: tuple[str, ...]
    """Everyone whom the call saw, cited or not."""
    cited: list[EpisodeTrace]
    also_saw: list[str]


class OwnersDecision(Record):
    action: str
    at: datetime


class PatternTrace(Record):
    pattern: Pattern
    history: list[StateChange]
    decisions: list[OwnersDecision]
    sources: list[SourceTrace]
    """The first one wrote it."""
    related: list[Pattern]
    """Its successor, what it replaces, and what it is in dispute with."""
    shaped: list[str]
    """The character's files that came from it."""


class EpisodeOffspring(Record):
    episode: EpisodeTrace
    patterns: list[Pattern]
    shaped: list[str]


def why(workspace: Workspace, reader: Reader, item: str, *, raw: bool) -> PatternTrace | EpisodeOffspring | Lineage:
    if not re.fullmatch("(pat|ep)-[0-9a-f]+", item):
        return lineage_of(workspace, reader, item)
    with workspace.database.transaction(read_only=True):
        if not workspace.memory.audiences.allows(reader, item):
            raise unknown(item)
        return _below_the_character(workspace, reader, item, raw)


def _below_the_character(workspace: Workspace, reader: Reader, item: str, raw: bool) -> PatternTrace | EpisodeOffspring:
    audiences = workspace.memory.audiences
    memory = workspace.memory
    patterns = workspace.memory.patterns
    now = workspace.clock()
    if memory.episodes.has(item):
        citing = [patterns.get(number, now) for number in audiences.patterns_for(reader, patterns.citing(item)) or ()]
        return EpisodeOffspring(
            episode=_episode(memory, item, raw),
            patterns=citing,
            shaped=shaped_by(workspace.home, workspace.database, reader, item),
        )
    if not item.startswith("pat-"):
        raise NotFound(f"There is no pattern or episode {item}. `stillhouse search` shows the ids.")
    number = patterns.number_of(item)
    pattern = patterns.get(number, now)
    origin = memory.grounds.origin(number)
    supports = [origin, *(other for other in memory.grounds.supports(number) if other.source.id != origin.source.id)]
    related = filter(None, (pattern.successor, *pattern.replaces, *pattern.disputes))
    return PatternTrace(
        pattern=pattern,
        history=memory.states.history(number),
        decisions=[OwnersDecision(action=d.action, at=d.at) for d in memory.grounds.decisions(number)],
        sources=[
            _source(memory, support, raw) for support in supports if audiences.allows(reader, *support.source.episodes)
        ],
        related=[patterns.get(patterns.number_of(other), now) for other in audiences.only_for(reader, related, str)],
        shaped=shaped_by(workspace.home, workspace.database, reader, item),
    )


def _source(memory: Memory, support: Support, raw: bool) -> SourceTrace:
    source = support.source
    return SourceTrace(
        id=source.id,
        run_id=source.run_id,
        learned_at=source.learned_at,
        authors=tuple(map(shown_name, source.authors)),
        cited=[_episode(memory, episode, raw) for episode in dict.fromkeys(support.episodes)],
        also_saw=[episode for episode in source.episodes if episode not in support.episodes],
    )


def _episode(memory: Memory, episode_id: str, raw: bool) -> EpisodeTrace:
    logged = memory.episodes.load(episode_id)
    if logged is None:
        return EpisodeTrace(id=episode_id, intact=False, erased=memory.episodes.is_erased(episode_id))
    episode = logged.episode
    return EpisodeTrace(
        id=episode_id,
        intact=True,
        kind=episode.kind,
        at=logged.at,
        source_type=episode.source_type,
        authors=tuple(map(shown_name, episode.authors)),
        passages=episode.passages if raw else None,
    )


def shaped_by(home: Home, database: Database, reader: Reader, node: str) -> list[str]:
    files = Files(character_for(database, read_files(home.root).texts, reader))
    return [dependent.path for dependent in dependents(database, files, node)]
