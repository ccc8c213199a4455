"""What came from some episodes, and so has to go with them."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from stillhouse.chat import Action
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.lineage import descendants

OPENING_CHARACTERS = 40
SHORTEST_TELLING = 12

_ID = re.compile("[a-z]+-[0-9a-f]{16}")


@dataclass
class Reach:
    ids: set[str] = field(default_factory=set)
    same_words: list[str] = field(default_factory=list)
    """Episodes that did not come from the chosen ones, and stay, but have a passage that begins as one of theirs."""

    def of_kind(self, *prefixes: str) -> list[str]:
        return sorted(name for name in self.ids if name.startswith(prefixes))


def reach_of(memory: Memory, chosen: Collection[str]) -> Reach:
    """Their patterns; the answers, drafts and insights that drew on either; and what was learned from those.

    It stops there. Nearly everything in an old memory descends from everything else by a long enough chain.
    """
    database = memory.database
    reach = Reach(set(chosen))
    chosen_texts = _openings(_passages(filter(None, map(memory.episodes.load, chosen))))
    records_of, echoes, exchanges = _read_log(memory, reach.ids, chosen_texts)
    reach.ids |= exchanges
    reach.ids |= {made for made, records in records_of.items() if not records.isdisjoint(chosen)}
    reach.ids |= _below(database, reach.ids)
    reach.ids |= set(_answers_using(database, reach.ids))
    reach.ids |= {episode for made in reach.ids for episode in records_of.get(made, ())}
    reach.ids |= _below(database, reach.ids)
    lessons = database.column(f"SELECT text FROM patterns WHERE id {AMONG}", as_list(reach.of_kind("pat-")))
    reach.ids |= _runs_holding(database, reach.ids, chosen_texts | _openings(lessons))
    reach.same_words = [episode for episode in echoes if episode not in reach.ids]
    return reach


def mentions(text: str, ids: set[str]) -> bool:
    return not ids.isdisjoint(_ID.findall(text))


def _below(database: Database, nodes: Iterable[str]) -> set[str]:
    return set(filter(_ID.fullmatch, descendants(database, nodes)))


def _read_log(memory: Memory, chosen: set[str], openings: set[str]) -> tuple[dict[str, set[str]], list[str], set[str]]:
    """The episodes that hold each answer or insight, those with one of these openings, and those that repeat a chosen
    message of a transcript beside its answer.
    """
    records_of = defaultdict(set)
    echoes = []
    exchanges = set()
    for logged in memory.episodes.all():
        details = logged.episode.details
        made = details.get("answer") or details.get("insight")
        # The owner's question came before its answer, and goes only if it is chosen.
        if made and (logged.episode.kind != "chat" or logged.id in chosen):
            records_of[made].add(logged.id)
        if details.get("question") in chosen:
            exchanges.add(logged.id)
        if not openings.isdisjoint(_openings(_passages([logged]))):
            echoes.append(logged.id)
    return records_of, echoes, exchanges


def _answers_using(database: Database, nodes: set[str]) -> Iterator[str]:
    """With the later turns of their conversations, whose prompts held them."""
    talks = set()
    for (record,) in database.execute("SELECT record FROM actions ORDER BY number"):
        action = Action.model_validate_json(record)
        if action.id in nodes or action.conversation in talks or not nodes.isdisjoint(action.recalled):
            talks |= {action.conversation} - {""}
            yield action.id


def _runs_holding(database: Database, ids: set[str], openings: set[str]) -> set[str]:
    """A journal names most things by id, but a feed that was scored has only its text."""
    holding = []
    for name, content in database.execute("SELECT hash, content FROM blobs WHERE NOT for_good"):
        try:
            text = zlib.decompress(content).decode()
            if mentions(text, ids) or not openings.isdisjoint(_openings(_strings(json.loads(text)))):
                holding.append(name)
        except (zlib.error, ValueError):  # Nobody can say what a damaged one holds.
            holding.append(name)
    among = "IN (SELECT value FROM json_each(?1))"
    sql = f"SELECT run FROM journal WHERE answer {among} UNION SELECT run FROM snapshots WHERE content {among}"
    # These runs wrote what is erased.
    wrote = " UNION ".join(
        f"SELECT json_extract(record, '$.run_id') FROM {table} WHERE id {among}"
        for table in ("actions", "sources", "proposals")
    )
    return {*database.column(sql, as_list(holding)), *filter(None, database.column(wrote, as_list(ids)))}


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
