"""What came from some episodes, and so has to go with them."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from stillhouse.chat import Actions
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.persona.proposals import Proposals
from stillhouse.runs.runs import Runs
from stillhouse.store.blobs import blobs_holding
from stillhouse.store.database import Database
from stillhouse.store.lineage import descendants

OPENING_CHARACTERS = 40
SHORTEST_TELLING = 12

_ID = re.compile("[a-z]+-[0-9a-f]{16}")


@dataclass
class Reach:
    ids: set[str] = field(default_factory=set)
    same_words: list[str] = field(default_factory=list)
    """Episodes that did not come from the chosen ones, and stay, but have a passage that begins as one of theirs."""
    decisions: list[str] = field(default_factory=list)
    """The log's records of decisions that hold the words of what goes."""

    def of_kind(self, *prefixes: str) -> list[str]:
        return sorted(name for name in self.ids if name.startswith(prefixes))


def reach_of(memory: Memory, chosen: Collection[str]) -> Reach:
    """Their patterns; the answers, drafts and insights that drew on either; and what was learned from those.

    It stops there. Nearly everything in an old memory descends from everything else by a long enough chain.
    """
    database = memory.database
    reach = Reach(set(chosen))
    chosen_texts = _openings(_passages(filter(None, map(memory.episodes.load, chosen))))
    records_of, echoes, repeats = _read_log(memory, reach.ids, chosen_texts)
    reach.ids |= {episode for episode, source in repeats.items() if source in chosen}
    reach.ids |= {made for made, records in records_of.items() if not records.isdisjoint(chosen)}
    reach.ids |= _below(database, reach.ids)
    reach.ids |= set(_answers_using(database, reach.ids))
    reach.ids |= {episode for made in reach.ids for episode in records_of.get(made, ())}
    reach.ids |= _below(database, reach.ids)
    for case in memory.cases.among(repeats):  # Oldest first, since a changed case may have been changed again.
        reach.ids |= {case.id} if repeats[case.id] in reach.ids else set()
    lessons = [pattern.text for pattern in memory.patterns.texts(memory.patterns.numbers_among(reach.ids))]
    reach.ids |= _runs_holding(memory, reach.ids, chosen_texts | _openings(lessons))
    reach.same_words = [episode for episode in echoes if episode not in reach.ids]
    reach.decisions = [
        logged.id for logged in memory.episodes.decisions() if mentions(logged.episode.details["quotes"], reach.ids)
    ]
    return reach


def mentions(text: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(_ID.findall(text))


def _below(database: Database, nodes: Iterable[str]) -> set[str]:
    return set(filter(_ID.fullmatch, descendants(database, nodes)))


def _read_log(
    memory: Memory, chosen: set[str], openings: set[str]
) -> tuple[dict[str, set[str]], list[str], dict[str, str]]:
    """The episodes that hold each answer or insight, those with one of these openings, and the source of each episode
    that repeats another's message.
    """
    records_of = defaultdict(set)
    echoes = []
    repeats = {}
    for logged in memory.episodes.all():
        details = logged.episode.details
        made = details.get("answer") or details.get("insight")
        # The owner's question came before its answer, and goes only if it is chosen.
        if made and (logged.episode.kind != "chat" or logged.id in chosen):
            records_of[made].add(logged.id)
        if "question" in details:
            repeats[logged.id] = details["question"]
        if not openings.isdisjoint(_openings(_passages([logged]))):
            echoes.append(logged.id)
    return records_of, echoes, repeats


def _answers_using(database: Database, nodes: set[str]) -> Iterator[str]:
    """With the later turns of their conversations, whose prompts held them."""
    talks = set()
    for action in Actions(database).all():
        if action.id in nodes or action.conversation in talks or not nodes.isdisjoint(action.drew_on):
            talks |= {action.conversation} - {""}
            yield action.id


def _runs_holding(memory: Memory, ids: set[str], openings: set[str]) -> set[str]:
    """Those whose journal or snapshot holds what is erased, and those that wrote it."""

    def holds(text: str) -> bool:
        # A journal names most things by id, but a feed that was scored has only its text.
        return mentions(text, ids) or not openings.isdisjoint(_openings(_strings(json.loads(text))))

    database = memory.database
    runs = [
        *Runs(database).using(blobs_holding(database, holds)),
        *Actions(database).runs_of(ids),
        *memory.sources.runs_of(ids),
        *(content.run_id for content in Proposals(database).among(ids)),
    ]
    return set(filter(None, runs))


def _passages(episodes: Iterable[Logged]) -> Iterator[str]:
    return (passage.text for logged in episodes for passage in logged.episode.passages)


def _openings(texts: Iterable[str]) -> set[str]:
    return {text[:OPENING_CHARACTERS] for text in texts if len(text) >= SHORTEST_TELLING}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
