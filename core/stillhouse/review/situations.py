"""What a proposal is tried on: outcomes and cases that it was not drawn from, or else what was lately said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, get_args

from stillhouse.chat import Actions, Publishing, Scene, attributed, scene_for
from stillhouse.habits import Text, texts_of
from stillhouse.llm.budget import within
from stillhouse.memory.cases import Case, key_of
from stillhouse.memory.readers import Reader
from stillhouse.persona.audiences import character_for
from stillhouse.persona.checks import Check
from stillhouse.persona.files import kind_and_name, text_hash
from stillhouse.persona.persona import Persona
from stillhouse.persona.proposals import Content
from stillhouse.persona.rules import Rule
from stillhouse.recall import SITUATION_CHARACTERS, Recall, situation_in
from stillhouse.review.trial import Situation
from stillhouse.store.lineage import ancestors, parents
from stillhouse.store.records import Record, digest
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt

LOOKED_AT = 60
POST_TOKENS = 2000
MOST_FOR_A_PICK = 3
MOST_FOR_A_RULE = 3

Item = TypeVar("Item")


class Heard(Record):
    episode: str
    text: str
    from_owner: bool
    authors: tuple[str, ...]
    publishing: Publishing = "comment"
    """What is written for it, if an outsider said it."""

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

    @cached_property
    def _rule(self) -> Rule | None:
        """The one that it writes, if that is for certain kinds of text."""
        written = {change.path for change in self.content.changes}
        return next((rule for rule in self.after.rules if rule.path in written and rule.applies_to), None)

    def planned(self, budget: int) -> tuple[list[Situation], int]:
        """Also return how many of those looked at it does not touch."""
        if self._rule:
            return self._from_outcomes(self._rule, min(budget, MOST_FOR_A_RULE))
        situations, untouched = self._from_cases(budget)
        is_from_a_network = any(item.authors for item in self.content.evidence)
        if is_from_a_network and not situations:
            posts = [it for it in self._nearest_recent() if not it.from_owner and self._touches(it.text)]
            situations = [self._situation(heard, None) for heard in posts[: min(budget, MOST_FOR_A_PICK)]]
        return situations, untouched

    def _from_outcomes(self, rule: Rule, budget: int) -> tuple[list[Situation], int]:
        """First those that were held out for this, and then the latest. One that the owner let pass shows nothing."""
        shown = {item.id for item in self.content.evidence}
        held_out = set(parents(self._memory.database, self.content.id)) - shown
        texts = [it for it in reversed(texts_of(self._memory)) if rule.holds_for(it.kind) and it.heard]
        texts.sort(key=lambda text: (text.id not in held_out, text.id in shown))
        touched = [text for text in texts if _is_at_fault(text, rule.check)]
        situations = [self._again(text, rule, is_held_out=text.id in held_out) for text in touched[:budget]]
        # Posts of its own answer nothing, and an imported log may lack what was answered.
        for kind in (kind for kind in get_args(Publishing) if rule.holds_for(kind) and not situations):
            posts = [it.model_copy(update={"publishing": kind}) for it in self.recent if not it.from_owner]
            situations = [self._situation(heard, None, rule.check) for heard in posts[:budget]]
        return situations, sum(text.id in held_out and text not in touched for text in texts)

    def _again(self, text: Text, rule: Rule, *, is_held_out: bool) -> Situation:
        publishing = next((kind for kind in get_args(Publishing) if kind == text.kind), None)
        heard = Heard(
            episode=text.episode,
            text=within(text.heard, POST_TOKENS),
            from_owner=not publishing,
            authors=text.authors,
            publishing=publishing or "comment",
        )
        case = next((it for it in self._memory.cases.holding() if it.answer_id == text.id and is_held_out), None)
        situation = self._situation(heard, case, rule.check)
        actions = Actions(self._memory.database)
        character = {text_hash(it) for path, it in situation.before.persona.items() if not path.startswith("skills/")}
        is_as_then = publishing and actions.has(text.id) and set(actions.get(text.id).character) == character
        return situation.model_copy(update={"written": text.words}) if is_as_then else situation

    def chosen_for(self) -> list[Heard] | None:
        """The recent messages that its skill would have been chosen for. None if it writes no skill."""
        written = {change.path for change in self.content.changes if change.after}
        names = {skill.name for skill in self.after.skills if skill.path in written}
        if not names:
            return None
        return [heard for heard in self.recent if names.intersection(self.recall.router.choose(self.after, heard.text))]

    def _from_cases(self, budget: int) -> tuple[list[Situation], int]:
        """Half are the nearest to the change, which it should help, and half are spread over the rest."""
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
        nearest = sorted(self._nearest_recent(), key=lambda heard: not self._touches(heard.text))
        return [self._situation(heard, None) for heard in nearest[:MOST_FOR_A_PICK]]

    def _nearest_recent(self) -> list[Heard]:
        return [self.recent[number] for number in self._nearest_first([heard.text for heard in self.recent])]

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

    def _situation(self, heard: Heard, case: Case | None, check: Check | None = None) -> Situation:
        """Without cases in the prompt, which would give the answer away and hide what the change does."""
        before, after = (self._scene(heard, persona) for persona in (self.before, self.after))
        rivals = sorted(map(digest, self._short_answers - {case.expected})) if case and case.expected else []
        return Situation(
            before=before,
            after=after,
            episode=heard.episode,
            authors=heard.authors,
            case=case,
            rivals=rivals,
            check=check,
        )

    def _scene(self, heard: Heard, persona: Persona) -> Scene:
        """The prompt of a real answer or a real draft. In any other, a small model goes wrong in other ways."""
        if heard.from_owner:
            today = day_of(self.recall.workspace.clock())
            return scene_for(self.recall, persona, heard.text).model_copy(update={"today": today})
        # The change is in it even if it is private, since nothing of a trial is published.
        allowed = character_for(self._memory.database, persona.texts, Reader.PUBLIC)
        allowed |= {it.path: persona.texts[it.path] for it in self.content.changes if it.path in persona.texts}
        said = attributed(heard.authors[0], heard.text) if len(heard.authors) == 1 else heard.text
        return scene_for(self._in_public, Persona.of(allowed), said, from_owner=False, publishing=heard.publishing)

    @cached_property
    def _in_public(self) -> Recall:
        recall = replace(self.recall, reader=Reader.PUBLIC)
        recall.router.trying = self.content
        return recall


def _is_at_fault(text: Text, check: Check | None) -> bool:
    if check is None:
        return True
    is_tolerated = text.decision in ("kept", "edited") and not check.is_kept_by(text.published) and text.points is None
    return not (check.is_kept_by(text.words) or is_tolerated)


def _near_and_far(nearest_first: Sequence[Item], count: int) -> list[Item]:
    if len(nearest_first) <= count:
        return list(nearest_first)
    near = (count + 1) // 2
    rest = nearest_first[near:]
    far = count - near
    return [*nearest_first[:near], *(rest[(step + 1) * len(rest) // far - 1] for step in range(far))]
