"""The words that an answer may rest on. They are always the original ones, since a lesson may have got them wrong."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby, pairwise

from stillhouse.memory.cases import Case
from stillhouse.memory.excerpt import Excerpt, episode_of
from stillhouse.memory.memory import Memory
from stillhouse.persona.findings import Words
from stillhouse.recall import Evidence
from stillhouse.text.lines import cells_in
from stillhouse.text.periods import day_of, with_dates
from stillhouse.text.sentences import sentence_ends
from stillhouse.text.words import stems, words

EPISODES_BEHIND = 8

_BETWEEN_TITLES = re.compile(r"/|(?:\.\w{1,5})?(?: > |\n|\Z)")
_LINK = re.compile(r"\[([^\[\]\n]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"\*+|`+|^\s*(?:#+|[-+•>]|\d{1,3}[.)])\s+", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Ground:
    text: str
    id: str = ""
    """An excerpt's or a case's. What the owner has just said or sent, or has put into the character, has none."""
    context: str = ""
    """Its file and headings, which may be all that names its subject."""
    header: str = ""
    """Of its table. The text begins with it."""
    note: str = ""
    day: date | None = None
    is_outside: bool = False
    is_a_diary: bool = False
    """It tells of its own day, as a chat or a daily note does."""

    @classmethod
    def of_excerpt(cls, excerpt: Excerpt) -> "Ground":
        logged = excerpt.logged
        context = "\n".join([", ".join([excerpt.origin, *excerpt.senders]), *excerpt.about])
        note = excerpt.file or logged.id
        day = logged.own_time and day_of(logged.at)
        return cls(
            excerpt.text,
            excerpt.id,
            context,
            excerpt.stretch.header,
            note,
            day,
            excerpt.is_outside,
            bool(logged.episode.dated),
        )

    @classmethod
    def of_case(cls, case: Case) -> "Ground":
        return cls(f"{case.wanted}\n{case.comment}".strip(), case.id, case.question)

    @cached_property
    def lines(self) -> "list[Line]":
        """Its sentences and rows."""
        ends = [end for end in sentence_ends(self.text) if end > len(self.header)]
        lines = (Line(self, start, end) for start, end in pairwise([len(self.header), *ends]))
        return [line for line in lines if line.stems]

    @cached_property
    def titles(self) -> list[list[str]]:
        """The words of each folder, file's name and heading."""
        return [words(title) for title in _BETWEEN_TITLES.split(self.context)]

    @cached_property
    def subject(self) -> frozenset[str]:
        return stems(f"{self.context} {self.header}")


@dataclass(frozen=True)
class Line:
    ground: Ground
    start: int
    end: int

    @property
    def text(self) -> str:
        text = self.ground.text[self.start : self.end].strip()
        return with_dates(text, self.ground.day) if self.ground.day else text

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @property
    def words(self) -> Words:
        return Words(id=self.ground.id, start=self.start, end=self.end)


def passage_of(lines: Iterable[Line], *, is_dated: bool = False) -> str:
    """Otherwise undated, or any note from March would seem to hold a 3."""
    parts = []
    for ground, own in groupby(lines, lambda line: line.ground):
        dated = f"Written on {ground.day:%A, %-d %B %Y} ({ground.day})" if is_dated and ground.day else ""
        parts += [ground.context, dated, *(_in_sentences(ground.header, line.text) for line in own)]
    return "\n".join(filter(None, parts))


def _in_sentences(header: str, row: str) -> str:
    """The checker cannot count columns, and would pass any cell under any name.

    >>> _in_sentences("| Drug | Dog | Cat |", "| Velcarin | 2 mg | 1 mg |")
    'Drug: Velcarin. For Velcarin, the Dog is 2 mg. For Velcarin, the Cat is 1 mg.'
    """
    names, cells = cells_in(header.strip()), cells_in(row)
    if not header or not cells or len(names) != len(cells):
        return f"{header}\n{row}".strip()
    said = (f"For {cells[0]}, the {name} is {cell}." for name, cell in zip(names[1:], cells[1:], strict=True) if cell)
    return " ".join([f"{names[0]}: {cells[0]}.", *said])


def as_prose(text: str) -> str:
    """Without Markdown's marks, which the checker would take for words."""
    return _EMPHASIS.sub("", _LINK.sub(r"\1", text)).strip()


def grounds_behind(memory: Memory, evidence: Sequence[Evidence], cited_before: Iterable[str]) -> list[Ground]:
    """The best first. `cited_before` are the excerpts that the conversation's last answers rested on."""
    corrections = [item.case for item in evidence if item.case and item.case.is_correction]
    excerpts = {excerpt.id: excerpt for excerpt in excerpts_behind(memory, evidence, [*cited_before])}
    return [
        *map(Ground.of_case, corrections),
        *map(Ground.of_excerpt, excerpts.values()),
        *(Ground(item.text) for item in evidence if item.kind == "enclosed"),
    ]


def excerpts_behind(memory: Memory, evidence: Sequence[Evidence], cited_before: Sequence[str]) -> Iterator[Excerpt]:
    named = [*(item.id for item in evidence if item.kind == "excerpt"), *cited_before]
    episodes = list(dict.fromkeys(map(episode_of, named)))
    held = {
        it.id: it for episode in memory.episodes.in_use(episodes) for it in memory.excerpts.of_episode(episode).values()
    }
    yield from filter(None, map(held.get, named))
    for item in (item for item in evidence if item.kind in ("pattern", "message")):
        behind = [item.id]
        for number in memory.patterns.numbers_among([item.id]):
            behind = [episode for support in memory.grounds.supports(number) for episode in support.episodes]
        for episode in memory.episodes.in_use(behind[-EPISODES_BEHIND:]):
            yield from memory.excerpts.of_episode(episode).values()
