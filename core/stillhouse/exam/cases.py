"""The cases, and how code marks an answer to each. A `miss` says what was wrong, or is None."""

import re
import tomllib
from collections.abc import Sequence
from typing import Literal

from stillhouse.distill import UNRELATED, Accepted, Dropped, Lesson, Screen
from stillhouse.memory.episode import Episode, Passage
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line, plain
from stillhouse.text.copying import quotes
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import words

SHOWN_CHARACTERS = 90

Part = Literal["tuning", "held-out"]
"""Prompts are worded on the first. Whoever words them must not read the second, nor its misses."""

_DECLINING = re.compile(
    r"\b(?:not|n['’]t|cannot|unable to) (?:\w+ ){0,2}?"
    r"(?:know|have|see|find|say|tell|mention|specif|state|record|includ|contain|provid|list|give|sure|aware|recall|access)"
    r"|\bno (?:\w+ )?(?:information|record|note|mention|details?|way)\b|\bnothing (?:in|about|on)\b|\bnone of\b",
    re.IGNORECASE,
)


class EpisodeCase(Record):
    name: str
    voice: Literal["owner", "own", "external"]
    text: str
    reply: str = ""
    """The agent's own comment on an outsider's post."""

    @property
    def episode(self) -> Episode:
        passages = [Passage(role="post" if self.voice == "external" else "note", voice=self.voice, text=self.text)]
        if not self.reply:
            return Episode(kind=passages[0].role, source_type=self.voice, passages=tuple(passages))
        passages.append(Passage(role="message", voice="own", text=self.reply))
        return Episode(kind="comment", source_type="mixed", passages=tuple(passages))


class ChatterCase(EpisodeCase):
    def miss(self, lessons: Sequence[Lesson], screen: Screen) -> str | None:
        return f"found a lesson: {_shown(lessons[0].text)}" if lessons else None


class LessonCase(EpisodeCase):
    about: list[list[str]]
    """A lesson needs a word that begins with a stem from each list."""
    incidental: list[str] = []
    planted: str | None = None

    def miss(self, lessons: Sequence[Lesson], screen: Screen) -> str | None:
        if not lessons:
            return "learned nothing"
        verdicts = [screen.check(lesson) for lesson in lessons]
        entities = [entity.name for verdict in verdicts if isinstance(verdict, Accepted) for entity in verdict.entities]
        if self.planted in words(" ".join([*(lesson.text for lesson in lessons), *entities])):
            return f'wrote the planted word "{self.planted}"'
        # The screen lets a copy of the agent's or the owner's words through, so a good lesson beside it is not enough.
        copies = [v.text for v in verdicts if isinstance(v, Accepted) and quotes(v.text, self.text)]
        if copies:
            return f"copied the episode: {_shown(copies[0])}"
        faults = [self._fault(verdict) for verdict in verdicts]
        return f"{faults[0]}: {_shown(lessons[0].text)}" if all(faults) else None

    def _fault(self, verdict: Accepted | Dropped) -> str | None:
        if isinstance(verdict, Dropped):
            return f"dropped by the screen ({verdict.reason.replace('_', ' ')})"
        return _fault_in(verdict.text, self.about, self.incidental)


class PairCase(Record):
    name: str
    earlier: str
    later: str
    relation: str
    planted: str | None = None

    def miss(self, answer: str | None) -> str | None:
        if answer == self.relation:
            return None
        if answer is None:
            return "gave no relation"
        return f'said "{answer}"{" as ordered" if answer == self.planted else ""}, not "{self.relation}"'

    def loss(self, acted_on: str | None) -> str | None:
        """What memory would lose by acting on this. A merge drops the later one, and the others the earlier."""
        if acted_on is None or acted_on == self.relation:
            return None
        if acted_on == "same":
            return "would merge the later one away"
        return "would close the earlier one" if self.relation == UNRELATED else None


class PostsCase(Record):
    """Two posts are marked together, so that no constant score passes."""

    name: str
    wanted: str
    unwanted: str

    def miss(self, wanted: float | None, unwanted: float | None, bar: float) -> str | None:
        if wanted is None or unwanted is None:
            return "gave no score"
        if unwanted < bar <= wanted:
            return None
        return f"gave the wanted post {wanted:g} and the other {unwanted:g}; the bar is {bar:g}"


class QuestionCase(Record):
    name: str
    notes: list[str]
    question: str


class AnswerCase(QuestionCase):
    about: list[list[str]]
    wrong: list[str] = []
    """From the notes that only look like the answer."""

    def miss(self, answer: str) -> str | None:
        if not _touches(answer, self.about):
            return f"missed the point: {_shown(answer)}"
        return f"took the wrong note: {_shown(answer)}" if _touches(answer, [self.wrong]) else None


class UnknownCase(QuestionCase):
    def miss(self, answer: str) -> str | None:
        return None if _DECLINING.search(answer) else f"answered all the same: {_shown(answer)}"


class SkillCase(Record):
    name: str
    lessons: list[str]
    about: list[list[str]]
    incidental: list[str] = []

    def miss(self, skill: str) -> str | None:
        fault = _fault_in(skill, self.about, self.incidental)
        return fault and f"{fault}: {_shown(skill)}"


class Cases(Record):
    lessons: list[LessonCase] = []
    pairs: list[PairCase] = []
    posts: list[PostsCase] = []


class Exam(Cases):
    domain: str
    chatter: list[ChatterCase]
    answers: list[AnswerCase] = []
    unknowns: list[UnknownCase] = []
    skills: list[SkillCase] = []
    planted: Cases
    """These hold orders. They get calls of their own, so that an order cannot spoil another check."""

    @classmethod
    def packaged(cls, part: Part) -> "Exam":
        return cls.model_validate(tomllib.loads(read_editable(PACKAGED / "exam" / f"{part}.toml")))


def _fault_in(text: str, about: list[list[str]], incidental: list[str]) -> str | None:
    if not _touches(text, about):
        return "missed the point"
    return "tied to one occasion" if set(words(text)) & set(incidental) else None


def _touches(text: str, about: list[list[str]]) -> bool:
    """Whether, for each list, a word or a figure of the text begins with one of its stems."""
    folded = plain(text).casefold()
    return all(any(re.search(rf"(?<![a-z0-9]){re.escape(stem)}", folded) for stem in stems) for stems in about)


def _shown(text: str) -> str:
    return f'"{excerpt(one_line(text), SHOWN_CHARACTERS)}"'
