"""Chooses the cases for a message, and tells whether they settle its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stillhouse.memory.cases import Case, Cases, key_of
from stillhouse.memory.excerpt import episode_of
from stillhouse.persona.actions import Actions
from stillhouse.recall.evidence import Evidence, Gathered, Weighed
from stillhouse.recall.excerpts import Hit
from stillhouse.recall.gate import KEYWORDS_IN_A_MATCH, keyword_scores, why_chosen
from stillhouse.recall.query import Query
from stillhouse.recall.vectors import Vectors
from stillhouse.text import english
from stillhouse.text.figures import figures
from stillhouse.text.sentences import is_question, sentences
from stillhouse.text.speech import read_message
from stillhouse.text.words import exact_words, stems, words
from stillhouse.workspace import Workspace

MARGIN = 0.05
"""A case that is this much further than the nearest would only distract from it."""
CLOSE = 0.5
TWINS = 0.85
FEWEST_FOR_A_CONVENTION = 3
HITS_COMPARED = 8


@dataclass
class Precedents:
    workspace: Workspace
    vectors: Vectors
    query: Query
    hits: Sequence[Hit]
    """The excerpts that bear on the message, best first."""

    @property
    def _cases(self) -> Cases:
        return self.workspace.memory.cases

    def added_to(self, found: Gathered) -> Gathered:
        objections = {case: self._objection_to(case) for case in self._nearest()}
        cases = [case for case, objection in objections.items() if not objection]
        questions = {case.question for case in cases}
        # The message of a case is an excerpt too.
        twice = {hit.excerpt.id for hit in self.hits if hit.excerpt.logged.episode.text in questions}
        evidence = [item for item in found.evidence if item.id not in twice]
        chats = {hit.excerpt.id for hit in self.hits if hit.excerpt.logged.episode.kind == "chat"}
        owners = [item for item in evidence if item.at and not item.authors]
        notes = [item for item in owners if item.kind == "excerpt" and item.id not in chats]
        said = [item for item in owners if item.id in chats or (item.kind == "pattern" and item.is_owners)]
        is_settled = self._settle(cases, has_notes=bool(notes)) and not _may_be_outdated(cases[0], notes, said)
        evidence += [
            Evidence.of_case(case, "its message is like this one") for case in cases[: 1 if is_settled else None]
        ]
        passed_over = [Weighed(kind="case", id=case.id, why=why) for case, why in objections.items() if why]
        update = {"evidence": evidence, "passed_over": [*found.passed_over, *passed_over], "is_settled": is_settled}
        # A note may hold the answer, and that must not be shut out.
        update["choices"] = [] if notes else self._labels(cases)
        is_decided = is_settled or update["choices"]
        return found.model_copy(update=update | ({"table": None, "to_read": [], "read": None} if is_decided else {}))

    @cached_property
    def _likeness(self) -> dict[str, float]:
        questions = self._cases.questions() if self.workspace.settings.chat.cases else []
        return dict(zip(questions, self.vectors.to_messages(self.query.text, questions), strict=True))

    def _nearest(self) -> list[Case]:
        limit = self.workspace.settings.chat.cases
        near = [question for question, alike in self._likeness.items() if why_chosen("case", alike)]
        everything = list(self._likeness) if near else []
        by_keyword = dict(zip(everything, keyword_scores(self.query.text, everything), strict=True))
        match = {question: self._likeness[question] + KEYWORDS_IN_A_MATCH * by_keyword[question] for question in near}
        near = sorted(near, key=lambda question: -match[question])[: limit + 1]
        by_key = {key_of(question): match[question] for question in reversed(near)}
        nearness: dict[Case, float] = {}
        for case in self._cases.holding(near):
            nearness[case] = by_key[key_of(case.question)]
            for earlier in [earlier for earlier in nearness if self._overrules(case, earlier)]:
                nearness[case] = max(nearness[case], nearness.pop(earlier))
        least = max(nearness.values(), default=0) - MARGIN
        found = [case for case in reversed(nearness) if nearness[case] >= least]
        return sorted(found, key=lambda case: -nearness[case])[:limit]

    def _objection_to(self, case: Case) -> str:
        query = self.query
        if case.is_made_up and not read_message(query.text).makes_up:
            return "it holds a draft or a supposition"
        if not case.is_correction and query.is_a_follow_up and query.subject_is_thin:
            return "a liked answer to so short a message would mislead in another conversation"
        if not case.is_correction and self._has_lost_its_source(case):
            return "a note that it rests on has changed"
        if self._is_about_another_line(case) and not (case.wanted and self._is_a_convention(case)):
            return "the notes answer its question in another place than this one"
        return ""

    def _is_about_another_line(self, case: Case) -> bool:
        """Likeness cannot tell a book allowance from a travel allowance, but the notes can."""
        lines = [
            stems(" ".join([hit.excerpt.origin, hit.excerpt.stretch.header, line]))
            for hit in self.hits[:HITS_COMPARED]
            for line in sentences(hit.excerpt.text)
            if hit.excerpt.logged.episode.kind != "chat"
        ]
        places = []
        for asked in map(stems, (self.query.text, case.question)):
            most = max((len(asked & line) for line in lines), default=0)
            places.append({line for line in lines if len(asked & line) == most})
        return bool(lines) and places[0].isdisjoint(places[1])

    def _has_lost_its_source(self, liked: Case) -> bool:
        actions = Actions(self.workspace.database)
        excerpts = actions.get(liked.answer_id).ids("excerpt") if actions.has(liked.answer_id) else ()
        read = set(map(episode_of, excerpts))
        return len(self.workspace.memory.episodes.in_use(read)) < len(read)

    def _settle(self, nearest: Sequence[Case], *, has_notes: bool) -> bool:
        """Whether they give the very answer: to this question, or a short one that the owner wants for several.

        An answer that was wanted only once may be a fact about something else, such as another animal's dose.
        """
        first = nearest[0] if nearest else None
        if not (first and first.wanted and first.from_owner) or first.authors:
            return False
        if key_of(first.question) == key_of(self.query.text):
            return first.is_correction and all(not case.comment for case in nearest[1:])
        if not first.expected or any(case.expected != first.expected for case in nearest):
            return False
        # What a loaf costs is much like a complaint about a loaf, and is answered by a note.
        return self._is_a_convention(first) and not (has_notes and is_question(self.query.text))

    def _labels(self, nearest: Sequence[Case]) -> list[str]:
        """The labels that the owner sorts such messages under, if that is all that they want for them.

        Left free, a small model puts its own idea of a label before the owner's. A figure or a yes is no label.
        """

        def is_a_label(case: Case) -> bool:
            is_a_fact = bool(figures(case.wanted)) or words(case.wanted)[:1] in (["yes"], ["no"])
            return bool(case.expected) and not (is_a_fact or case.authors) and self._is_a_convention(case)

        if not (nearest and all(map(is_a_label, nearest))) or self._likeness[nearest[0].question] < CLOSE:
            return []
        return list(dict.fromkeys(case.wanted for case in nearest))

    def _is_a_convention(self, case: Case) -> bool:
        return len({key_of(other.question) for other in self._cases.wanting(case.wanted)}) >= FEWEST_FOR_A_CONVENTION

    def _overrules(self, later: Case, earlier: Case) -> bool:
        """Whether it is the same question in other words, with another answer. A cat's dose is very like a dog's, so
        the later one must also have every word that the earlier shares with the message.
        """
        is_a_conflict = later.wanted and earlier.wanted and exact_words(later.wanted) != exact_words(earlier.wanted)
        if not (is_a_conflict and _marks(earlier.question) & _marks(self.query.text) <= _marks(later.question)):
            return False
        first, second = self.vectors.of_messages([later.question, earlier.question])
        return bool(first @ second >= TWINS)


def _may_be_outdated(case: Case, notes: Sequence[Evidence], said: Sequence[Evidence]) -> bool:
    """A later note may overrule any case. What was only said later may overrule a fact, but not a way of answering."""
    holds_a_fact = bool(figures(case.wanted)) or not (case.is_correction or case.expected)
    return any(item.at and item.at > case.at for item in (*notes, *(said if holds_a_fact else ())))


def _marks(text: str) -> frozenset[str]:
    """What tells one question from another."""
    return stems(text).union(word for word in exact_words(text) if word in english.ASKING or not word.isalnum())
