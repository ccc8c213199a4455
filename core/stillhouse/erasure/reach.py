"""What came from the chosen, and so has to go with it."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from stillhouse.chat import Actions
from stillhouse.erasure.holdings import answer_of, holdings
from stillhouse.erasure.repeating import repeating
from stillhouse.erasure.wording import ID, Wording, mentions, texts_in
from stillhouse.memory.episodes import Logged
from stillhouse.memory.excerpt import episode_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.decided import Revised, records_holding
from stillhouse.persona.files import text_node
from stillhouse.persona.proposals import Proposals
from stillhouse.persona.unwriting import version_ids
from stillhouse.runs.jobs import Jobs
from stillhouse.runs.runs import Runs
from stillhouse.store.blobs import blobs_holding
from stillhouse.store.database import Database
from stillhouse.store.lineage import descendants, made_from

OPENING_CHARACTERS = 40
SHORTEST_TELLING = 12


@dataclass
class Reach:
    ids: set[str]
    texts: set[str]
    """The versions of the character's files that go, as lineage knows them."""
    wording: Wording
    same_words: list[str]
    """Episodes that did not come from the chosen ones, and stay, but have a passage that begins as one of theirs."""
    decisions: list[str]
    """The log's records of decisions that hold the words of what goes."""

    def of_kind(self, *prefixes: str) -> list[str]:
        return sorted(name for name in self.ids if name.startswith(prefixes))


@dataclass
class _Log:
    """What only the episodes' own records say of them."""

    records_of: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The episodes that hold each answer, draft or insight."""
    repeats: dict[str, str] = field(default_factory=dict)
    """The source of each episode that repeats another's message, oldest first."""
    echoes: list[str] = field(default_factory=list)


def reach_of(memory: Memory, vault: Path, chosen: Collection[str]) -> Reach:
    """Wholly, its patterns and all that had either in its prompt. Beyond those, what repeats its words."""
    database = memory.database
    episodes = list(filter(None, map(memory.episodes.load, chosen)))
    openings = _openings(_passages(episodes))
    log = _read_log(memory, chosen, openings)
    going = _with_parts(memory, log, set(chosen))
    going = _with_parts(memory, log, going | _first_readers(database, going))
    # The rule that an instruction made is that instruction.
    going |= {node for node in made_from(database, (it.id for it in episodes)) if node.startswith("text:")}
    imports = memory.imports.emptied_by(going)
    sources = [held for held in holdings(memory, vault, episodes) if held.id in chosen or held.id in imports]
    # An import's name goes with its last episode, and until then shows nothing either way.
    everything = (it for it in holdings(memory, vault, memory.episodes.all()) if not it.id.startswith("imp-"))
    repeats, wording = repeating(database, sources, going, everything)
    going = _with_parts(memory, log, going | repeats)

    texts = {node for node in going if node.startswith("text:")}
    ids = going - texts | version_ids(database, texts)
    lessons = [pattern.text for pattern in memory.patterns.texts(memory.patterns.numbers_among(ids))]
    ids |= _runs_holding(memory, ids, openings | _openings(lessons), wording)
    decisions = list(memory.episodes.decisions())
    quoted = ids | imports
    quoting = {logged.id for logged in decisions if mentions(logged.episode.details["quotes"], quoted)}
    quoting |= set(_inherited(memory, decisions, texts, wording))
    return Reach(
        ids=ids,
        texts=texts,
        wording=wording,
        same_words=[episode for episode in log.echoes if episode not in ids],
        decisions=sorted(quoting.union(records_holding(database, decisions, ids))),
    )


def _inherited(memory: Memory, decisions: Iterable[Logged], texts: set[str], wording: Wording) -> Iterator[str]:
    """A fork's log has the revisions of its original, which its own history lacks."""
    for logged in decisions:
        details = logged.episode.details
        if logged.episode.kind == Revised.kind and details["home"] != memory.state_id:
            changes = Revised.model_validate_json(details["record"]).changes
            versions = [text for change in changes for text in (change.before, change.after) if text]
            if not texts.isdisjoint(map(text_node, versions)) or wording.found_in(versions):
                yield logged.id


def _read_log(memory: Memory, chosen: Collection[str], openings: set[str]) -> _Log:
    log = _Log()
    for logged in memory.episodes.all():
        made = answer_of(logged)
        # The owner's question came before its answer, and goes only if it is chosen.
        if made and (logged.episode.kind != "chat" or logged.id in chosen):
            log.records_of[made].add(logged.id)
        if "question" in logged.episode.details:
            log.repeats[logged.id] = logged.episode.details["question"]
        if not openings.isdisjoint(_openings(_passages([logged]))):
            log.echoes.append(logged.id)
    return log


def _with_parts(memory: Memory, log: _Log, nodes: set[str]) -> set[str]:
    """An answer and its records go together, and what was learned from an episode goes with it."""
    found = set(nodes)
    found |= {made for made, records in log.records_of.items() if not records.isdisjoint(found)}
    found |= _below(memory.database, found)
    found |= {episode for made in found for episode in log.records_of.get(made, ())}
    for episode, source in log.repeats.items():  # Oldest first, since a changed case may have been changed again.
        if source in found:
            found.add(episode)
    return found | _below(memory.database, found)


def _below(database: Database, nodes: Iterable[str]) -> set[str]:
    return set(filter(ID.fullmatch, descendants(database, nodes)))


def _first_readers(database: Database, nodes: set[str]) -> set[str]:
    """The answers, drafts, thoughts and insights whose prompts held these, with their conversations' later turns."""
    held = {node for node in nodes if node.startswith(("ep-", "pat-", "tho-"))}
    held |= {node for node in made_from(database, held) if node.startswith("pat-")}  # Lost with a database.
    found = held | {node for node in made_from(database, held) if node.startswith(("tho-", "ins-"))}
    talks = set()
    for action in Actions(database).all():
        # Earlier releases put the last day's messages into every prompt, so those count only if they are repeated.
        chosen = map(episode_of, action.ids("pattern", "case", "excerpt", "file"))
        if action.id in nodes or action.conversation in talks or not held.isdisjoint(chosen):
            talks |= {action.conversation} - {""}
            found.add(action.id)
    return found


def _runs_holding(memory: Memory, ids: set[str], openings: set[str], wording: Wording) -> set[str]:
    """Those whose journal, snapshot or report holds what is erased, and those that wrote it."""

    def holds(record: str) -> bool:
        if mentions(record, ids):
            return True
        # A journal names most things by id, but a feed that was scored has only its text.
        texts = list(texts_in(json.loads(record)))
        return not openings.isdisjoint(_openings(texts)) or bool(wording.found_in(texts))

    database = memory.database
    runs = [
        *Runs(database).using(blobs_holding(database, holds)),
        *(job.id for job in Jobs(database).latest(-1) if holds(job.model_dump_json())),
        *Actions(database).runs_of(ids),
        *memory.sources.runs_of(ids),
        *(content.run_id for content in Proposals(database).among(ids)),
    ]
    return set(filter(None, runs))


def _passages(episodes: Iterable[Logged]) -> Iterator[str]:
    return (passage.text for logged in episodes for passage in logged.episode.passages)


def _openings(texts: Iterable[str]) -> set[str]:
    return {text[:OPENING_CHARACTERS] for text in texts if len(text) >= SHORTEST_TELLING}
