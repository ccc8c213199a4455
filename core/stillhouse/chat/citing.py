"""The episodes behind an answer, worked out by code from what reached its prompt."""

from collections.abc import Sequence
from datetime import datetime

from stillhouse.chat.composing import Recalled
from stillhouse.memory.memory import Memory
from stillhouse.store.records import Record
from stillhouse.text.words import telling_terms

MOST_CITED = 8
LEAST_SHARED_TERMS = 3


class Citation(Record):
    episode: str
    kind: str
    at: datetime
    file: str | None
    """For an imported note."""


def citations(memory: Memory, recalled: Sequence[Recalled], answer: str) -> list[Citation]:
    """Those that the answer has most words in common with come first."""
    terms = telling_terms(answer)
    episodes = list[str]()
    for item in sorted(recalled, key=lambda item: -len(terms & telling_terms(item.text))):
        if item.id.startswith("pat-"):
            episodes += memory.grounds.origin(memory.patterns.number_of(item.id)).episodes
        elif len(terms & telling_terms(item.text)) >= LEAST_SHARED_TERMS:  # It was shown only for being recent.
            episodes.append(item.id)
    found = filter(None, map(memory.episodes.load, list(dict.fromkeys(episodes))[:MOST_CITED]))
    return [
        Citation(episode=it.id, kind=it.episode.kind, at=it.at, file=it.episode.details.get("file")) for it in found
    ]
