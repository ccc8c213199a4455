"""Chooses the few skills that suit a message: by the situations that each is known to suit, and by its description."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rank_bm25 import BM25Okapi

from stillhouse.chat.actions import Actions
from stillhouse.llm.vectors import Vector
from stillhouse.memory.cases import key_of
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.persona.files import text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content
from stillhouse.persona.skills import Skill
from stillhouse.store.lineage import ancestors
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import STOP_WORDS, search_terms

LEAST_MATCH = 0.1
LEAST_SHARE_OF_BEST = 0.4
HALF_MATCH_TERMS = 2  # This many distinctive words in common give half of the keyword channel's score.
STEM_LETTERS = 6
USES_THAT_WEIGH = 500
MOST_SITUATIONS = 20
SITUATION_CHARACTERS = 1500


@dataclass
class Router:
    memory: Memory
    vectors: TextVectors
    limit: int
    trying: Content | None = None
    """A proposal on trial. Its skill counts as approved, and no message may match by being a known situation itself."""
    _known: dict[str, list[str]] = field(default_factory=dict)

    def choose(self, persona: Persona, message: str, vector: Vector | None) -> list[str]:
        skills = persona.skills
        nearness = []
        for skill in skills:
            texts = [skill.gist, *skill.examples, *self._situations(persona.texts[skill.path], message)]
            described, *situations = [0.0] if vector is None else self.vectors.likeness_to(vector, texts)
            nearness.append(Nearness(described, situations))
        records = Actions(self.memory.database).skill_records(persona, USES_THAT_WEIGH)
        weights = {name: record.weight for name, record in records.items()}
        return [skill.name for skill in choose_skills(skills, message, nearness, weights, self.limit)]

    def _situations(self, text: str, message: str) -> list[str]:
        """The messages that the skill came from, and those in which it was rated good."""
        if text not in self._known:
            database = self.memory.database
            nodes = [text_node(text)]
            if self.trying and any(change.after == text for change in self.trying.changes):
                nodes.append(self.trying.id)
            origins = self.memory.episodes.newest_of(ancestors(database, nodes), MOST_SITUATIONS)
            liked = Actions(database).liked_with(text, MOST_SITUATIONS)
            loaded = filter(None, map(self.memory.episodes.load, [*origins, *liked]))
            heard = filter(None, (situation_in(logged.episode) for logged in loaded))
            self._known[text] = list(dict.fromkeys(passage.text for passage in heard))
        return [known for known in self._known[text] if not (self.trying and key_of(known) == key_of(message))]


def situation_in(episode: Episode) -> Passage | None:
    """What was said to the agent. Of a post and a comment on it, the comment was answered."""
    heard = [
        passage
        for passage in episode.passages
        if passage.text.strip()
        and (passage.voice == "external" or (passage.voice, passage.role) == ("owner", "message"))
    ]
    return heard[-1].model_copy(update={"text": excerpt(heard[-1].text, SITUATION_CHARACTERS)}) if heard else None


@dataclass(frozen=True)
class Nearness:
    """A message's likeness to a skill."""

    described: float
    situations: Sequence[float] = ()


def choose_skills(
    skills: Sequence[Skill], message: str, nearness: Sequence[Nearness], weights: Mapping[str, float], limit: int
) -> list[Skill]:
    """Best first. A weight ranks the skills that match; it never makes one match."""
    by_keyword = _keyword_scores([f"{skill.name} {skill.description}" for skill in skills], message)
    matches = [_match(near, keyword) for near, keyword in zip(nearness, by_keyword, strict=True)]
    scores = {
        skill: match * weights.get(skill.name, 1)
        for skill, match in zip(skills, matches, strict=True)
        if match >= LEAST_MATCH
    }
    cutoff = max(scores.values(), default=0) * LEAST_SHARE_OF_BEST
    return sorted((skill for skill in scores if scores[skill] >= cutoff), key=lambda skill: -scores[skill])[:limit]


def _match(near: Nearness, keyword: float) -> float:
    return max([(max(near.described, 0) + keyword) / 2, *(it / 3 for it in near.situations)])


def _keyword_scores(triggers: Sequence[str], situation: str) -> list[float]:
    """From 0 to 1 on a fixed scale. Scaling by the best score would turn one stray word into a perfect match."""
    documents = list(map(_stems, triggers))
    if not any(documents):  # The library divides by zero.
        return [0.0] * len(documents)
    index = BM25Okapi(documents)
    # The library's own IDF is zero or negative for a word in half of the documents, as every word is among two.
    frequency = Counter(term for document in documents for term in set(document))
    index.idf = {term: _idf(count, len(documents)) / _idf(1, len(documents)) for term, count in frequency.items()}
    scores = index.get_scores(sorted(frequency.keys() & _stems(situation))).tolist()
    return [score / (score + HALF_MATCH_TERMS) for score in scores]


def _idf(holding: int, documents: int) -> float:
    return math.log(1 + (documents - holding + 0.5) / (holding + 0.5))


def _stems(text: str) -> list[str]:
    terms = search_terms(text, single_characters=False)
    ordinary = STOP_WORDS | {"use", "someone", "something", "one", "not"}  # The last are how triggers are phrased.
    return [term.removesuffix("s")[:STEM_LETTERS] for term in terms if term not in ordinary]
