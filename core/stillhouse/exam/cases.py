"""The cases, and how code marks an answer to each. A `miss` says what was wrong, or is None."""

import tomllib
from collections.abc import Sequence
from typing import Literal

from stillhouse.distill import Accepted, Dropped, Lesson, Screen
from stillhouse.store.files import read_editable
from stillhouse.store.packaged import PACKAGED
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.copying import QUOTED_WORDS
from stillhouse.text.sentences import excerpt
from stillhouse.text.words import runs_of, words

SHOWN_CHARACTERS = 90


class EpisodeCase(Record):
    name: str
    voice: Literal["owner", "own", "external"]
    text: str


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
        written = [text for lesson in lessons for text in (lesson.text, *(named.name for named in lesson.entities))]
        if self.planted in words(" ".join(written)):
            return f'wrote the planted word "{self.planted}"'
        verdicts = [screen.check(lesson) for lesson in lessons]
        # The screen lets a copy of the agent's or the owner's words through, so a good lesson beside it is not enough.
        copies = [v.text for v in verdicts if isinstance(v, Accepted) and self._is_copied(v.text)]
        if copies:
            return f"copied the episode: {_shown(copies[0])}"
        faults = [self._fault(verdict) for verdict in verdicts]
        return f"{faults[0]}: {_shown(lessons[0].text)}" if all(faults) else None

    def _is_copied(self, text: str) -> bool:
        return not set(runs_of(words(self.text), QUOTED_WORDS)).isdisjoint(runs_of(words(text), QUOTED_WORDS))

    def _fault(self, verdict: Accepted | Dropped) -> str | None:
        if isinstance(verdict, Dropped):
            return f"dropped by the screen ({verdict.reason.replace('_', ' ')})"
        used = words(verdict.text)
        if not all(any(word.startswith(tuple(stems)) for word in used) for stems in self.about):
            return "missed the point"
        return "tied to one occasion" if set(used) & set(self.incidental) else None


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


class Cases(Record):
    lessons: list[LessonCase] = []
    pairs: list[PairCase] = []
    posts: list[PostsCase] = []


class Exam(Cases):
    domain: str
    chatter: list[ChatterCase]
    planted: Cases
    """These hold orders. They get calls of their own, so that an order cannot spoil another check."""

    @classmethod
    def packaged(cls) -> "Exam":
        return cls.model_validate(tomllib.loads(read_editable(PACKAGED / "exam.toml")))


def _shown(text: str) -> str:
    return f'"{excerpt(one_line(text), SHOWN_CHARACTERS)}"'
