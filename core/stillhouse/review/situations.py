"""What a proposal is tried on: cases that it was not drafted from or, failing those, what was lately said."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from stillhouse.chat import scene_for
from stillhouse.memory.cases import Case, key_of
from stillhouse.persona.files import kind_and_name
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content
from stillhouse.recall import SITUATION_CHARACTERS, Recall, situation_in
from stillhouse.review.trial import Situation
from stillhouse.store.lineage import ancestors
from stillhouse.store.records import Record, digest
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt

LOOKED_AT = 60
MOST_FOR_A_PICK = 3

Item = TypeVar("Item")


class Heard(Record):
    episode: str
    text: str
    from_owner: bool
    authors: tuple[str, ...]

    @classmethod
    def of(cls, case: Case) -> "Heard":
        text = excerpt(case.question, SITUATION_CHARACTERS)
        return cls(episode=case.id, text=text, from_owner=case.from_owner, authors=case.authors)


@dataclass
class Chooser:
    recall: Recall
    content: Content
    before: Persona
    after: Persona

    def __post_init__(self) -> None:
        self.recall.router.trying = self.content
        self._memory = self.recall.workspace.memory

    @cached_property
    def recent(self) -> list[Heard]:
        """What was lately said to the agent, or taught to it."""
        found = [Heard.of(case) for case in self._memory.cases.holding()[-LOOKED_AT:]]
        for logged in reversed(self._memory.episodes.latest(LOOKED_AT)):
            episode = logged.episode
            others = (passage for passage in episode.passages if passage.voice != "own" and passage.text.strip())
            said = situation_in(episode) or next(others, None)
            if said:
                text = excerpt(said.text, SITUATION_CHARACTERS)
                found.append(
                    Heard(episode=logged.id, text=text, from_owner=said.voice == "owner", authors=episode.authors)
                )
        return list({heard.text: heard for heard in found}.values())[::-1][:LOOKED_AT]

    @cached_property
    def _short_answers(self) -> set[str]:
        return {case.expected for case in self._memory.cases.holding() if case.expected}

    def chosen_for(self) -> list[Heard] | None:
        """The recent messages that its skill would have been chosen for. None if it writes no skill."""
        written = {change.path for change in self.content.changes if change.after}
        names = {skill.name for skill in self.after.skills if skill.path in written}
        if not names:
            return None
        return [heard for heard in self.recent if names.intersection(self.recall.router.choose(self.after, heard.text))]

    def from_cases(self, budget: int) -> tuple[list[Situation], int]:
        """Half are the nearest to the change, which it should help, and half are spread over the rest.

        Also return how many of those looked at it does not touch.
        """
        cases = self._memory.cases
        evidence = {item.id for item in self.content.evidence}
        evidence |= ancestors(self._memory.database, evidence)
        holding = cases.holding()
        seen = [*cases.among(evidence), *(case for case in holding if case.answer_id in evidence)]
        drafted_from = {key_of(case.question) for case in seen}
        held_out = [case for case in holding if key_of(case.question) not in drafted_from]
        order = self._nearest_first([case.question for case in held_out])
        looked_at = _near_and_far([held_out[number] for number in order], LOOKED_AT)
        touched = [case for case in looked_at if self._touches(Heard.of(case).text)]
        written = {change.path for change in self.content.changes}
        has_a_check = any(rule.check for rule in (*self.before.rules, *self.after.rules) if rule.path in written)
        markable = [case for case in touched if case.expected or (has_a_check and case.wanted)]
        chosen = _near_and_far(markable, budget)
        chosen += [case for case in touched if case not in markable][: min(MOST_FOR_A_PICK, budget - len(chosen))]
        return [self._situation(Heard.of(case), case) for case in chosen], len(looked_at) - len(touched)

    def from_recent(self) -> list[Situation]:
        order = self._nearest_first([heard.text for heard in self.recent])
        nearest = sorted((self.recent[number] for number in order), key=lambda heard: not self._touches(heard.text))
        return [self._situation(heard, None) for heard in nearest[:MOST_FOR_A_PICK]]

    def _nearest_first(self, texts: Sequence[str]) -> list[int]:
        change = self.content.changes[0]
        likeness = self.recall.vectors.to_messages(change.after or change.before or "", texts)
        return sorted(range(len(texts)), key=lambda number: -likeness[number])

    def _touches(self, message: str) -> bool:
        changed = [kind_and_name(change.path) for change in self.content.changes]
        if any(kind != "skill" for kind, _ in changed):
            return True
        chosen = {*self.recall.router.choose(self.before, message), *self.recall.router.choose(self.after, message)}
        return any(name in chosen for _, name in changed)

    def _situation(self, heard: Heard, case: Case | None) -> Situation:
        """Without cases in the prompt, which would give the answer away and hide what the change does."""
        # The date makes it the prompt of a real answer. In any other, a small model goes wrong in other ways.
        dated = {"today": day_of(self.recall.workspace.clock()) if heard.from_owner else None}
        before, after = (
            scene_for(self.recall, persona, heard.text, from_owner=heard.from_owner).model_copy(update=dated)
            for persona in (self.before, self.after)
        )
        rivals = sorted(map(digest, self._short_answers - {case.expected})) if case and case.expected else []
        return Situation(
            before=before, after=after, episode=heard.episode, authors=heard.authors, case=case, rivals=rivals
        )


def _near_and_far(nearest_first: Sequence[Item], count: int) -> list[Item]:
    if len(nearest_first) <= count:
        return list(nearest_first)
    near = (count + 1) // 2
    rest = nearest_first[near:]
    far = count - near
    return [*nearest_first[:near], *(rest[(step + 1) * len(rest) // far - 1] for step in range(far))]
