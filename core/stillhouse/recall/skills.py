"""Chooses the few skills that suit a message, by its likeness to the situations that each is known to suit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np

from stillhouse.memory.cases import Case, key_of
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.memory import Memory
from stillhouse.persona.actions import Actions
from stillhouse.persona.files import text_node
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content
from stillhouse.persona.skills import Skill
from stillhouse.recall.evidence import Evidence, Weighed
from stillhouse.recall.gate import BEHIND, KEYWORDS_IN_A_MATCH, NO_ROOM, keyword_scores, why_chosen
from stillhouse.recall.vectors import Vectors
from stillhouse.store.lineage import ancestors
from stillhouse.store.packaged import everyday_messages
from stillhouse.text.sentences import excerpt, is_question

NEAREST = 5
NEAREST_EVERYDAY = 10
EVERYDAY_WEIGHT = 0.8
NARROWEST_MATCH = 0.5
SLACK = 0.15
FEWEST_TO_NARROW = 3
SHARE_OF_BEST_MATCH = 0.8
SHARE_OF_BEST_SCORE = 0.4
USES_THAT_WEIGH = 500
MOST_SITUATIONS = 20
SITUATION_CHARACTERS = 1500


@dataclass(frozen=True)
class _Known:
    """Of one skill."""

    origins: list[str]
    """The messages that it came from."""
    liked: list[str]
    """Those in which it was used, and the answer was rated good."""
    answer: str
    """The short answer that all the cases behind it want, if they want one."""


@dataclass
class Router:
    memory: Memory
    vectors: Vectors
    limit: int
    trying: Content | None = None
    """A proposal on trial. Its skill counts as approved, and no message may match by being a known situation itself."""
    _known: dict[str, _Known] = field(default_factory=dict)

    def choose(self, persona: Persona, message: str) -> list[str]:
        return [item.id for item in self.weigh(persona, message) if isinstance(item, Evidence)]

    def weigh(self, persona: Persona, message: str) -> list[Evidence | Weighed]:
        """Those that match, best first. Ratings rank them, and never make one match."""
        known = {skill: self._known_of(persona.texts[skill.path]) for skill in persona.skills}
        matches = self._matches(known, message) if known else {}
        answers = {skill.name: it.answer for skill, it in known.items() if it.answer and skill.name in matches}
        wanted = self._wanted_nearby(message, set(answers.values())) if answers else ""
        # Messages that want different answers can be much alike, and only the owner's cases tell them apart.
        matches = {name: match for name, match in matches.items() if answers.get(name, wanted) == wanted}
        least = max(matches.values(), default=0) * SHARE_OF_BEST_MATCH
        records = Actions(self.memory.database).skill_records(persona, USES_THAT_WEIGH) if matches else {}
        scores = {name: match * records[name].weight * (match >= least) for name, match in matches.items()}
        cutoff = max(scores.values(), default=0) * SHARE_OF_BEST_SCORE
        return [
            Evidence(kind="skill", id=name, why="it suits messages like this one")
            if scores[name] >= cutoff and place < self.limit
            else Weighed(kind="skill", id=name, why=NO_ROOM if scores[name] >= cutoff else BEHIND)
            for place, name in enumerate(sorted(scores, key=lambda name: -scores[name]))
        ]

    def _matches(self, known: dict[Skill, _Known], message: str) -> dict[str, float]:
        """Each is a mean of several likenesses, so that one shared word is not enough."""
        situations = {
            skill: [text for text in (*skill.examples, *it.origins) if self._may_count(text, message)]
            for skill, it in known.items()
        }
        by_keyword = keyword_scores(message, [" ".join([it.description, *texts]) for it, texts in situations.items()])
        # The more a message is like everyday ones, which need no skill, the better a skill must match it.
        bar = EVERYDAY_WEIGHT * fmean(
            sorted(self.vectors.to_messages(message, everyday_messages()))[-NEAREST_EVERYDAY:]
        )
        matches = {}
        for (skill, own), keywords in zip(situations.items(), by_keyword, strict=True):
            liked = [text for text in known[skill].liked if self._may_count(text, message)]
            likeness = self.vectors.to_messages(message, [skill.description, *own, *liked])
            match = max(fmean(sorted(found)[-NEAREST:]) for found in (likeness, likeness[: 1 + len(own)]))
            match += KEYWORDS_IN_A_MATCH * keywords
            if why_chosen("skill", match) and match >= bar and match >= self._least_for(own):
                matches[skill.name] = match
        return matches

    def _least_for(self, situations: Sequence[str]) -> float:
        """A skill whose situations are all much alike is a narrow one, and a message must be nearly as like them."""
        if len(situations) < FEWEST_TO_NARROW:
            return 0
        matrix = self.vectors.of_messages(situations)
        likeness = float((matrix @ matrix.T)[np.triu_indices(len(matrix), k=1)].mean())
        return min(likeness - SLACK, NARROWEST_MATCH)

    def _wanted_nearby(self, message: str, offered: set[str]) -> str:
        """That of the nearest case, if one is near. In a trial a case may narrow a skill, but not help it."""
        likeness = self.vectors.to_messages(message, [case.question for case in self._short_cases])
        ranked = sorted(zip(likeness, self._short_cases, strict=True), key=lambda pair: -pair[0])
        # "How long does the rye bake?" is much like a complaint about rye, and wants no label.
        is_unlike_all = is_question(message) and not any(is_question(case.question) for case in self._short_cases)
        near = (case for it, case in ranked if why_chosen("case", it) and not is_unlike_all)
        counting = (case for case in near if case.expected not in offered or self._may_count(case.question, message))
        return next((case.expected for case in counting), "")

    @cached_property
    def _short_cases(self) -> list[Case]:
        return [case for case in self.memory.cases.holding() if case.expected]

    def _may_count(self, situation: str, message: str) -> bool:
        return not (self.trying and key_of(situation) == key_of(message))

    def _known_of(self, text: str) -> _Known:
        if text not in self._known:
            database = self.memory.database
            nodes = [text_node(text)]
            if self.trying and any(change.after == text for change in self.trying.changes):
                nodes.append(self.trying.id)
            origins = self.memory.episodes.newest_of(ancestors(database, nodes), MOST_SITUATIONS)
            wanted = [case.expected for case in self.memory.cases.among(origins)]
            self._known[text] = _Known(
                origins=self._situations_in(origins),
                liked=self._situations_in(Actions(database).liked_with(text, MOST_SITUATIONS)),
                answer=wanted[0] if len(wanted) >= FEWEST_TO_NARROW and len(set(wanted)) == 1 else "",
            )
        return self._known[text]

    def _situations_in(self, episodes: Sequence[str]) -> list[str]:
        loaded = filter(None, map(self.memory.episodes.load, episodes))
        heard = filter(None, (situation_in(logged.episode) for logged in loaded))
        return list(dict.fromkeys(passage.text for passage in heard))


def situation_in(episode: Episode) -> Passage | None:
    """What was said to the agent. Of a post and a comment on it, the comment was answered."""
    said = (it for it in episode.passages if it.voice == "external" or (it.voice, it.role) == ("owner", "message"))
    heard = [passage for passage in said if passage.text.strip()]
    return heard[-1].model_copy(update={"text": excerpt(heard[-1].text, SITUATION_CHARACTERS)}) if heard else None
