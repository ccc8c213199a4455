"""Finds the words that bear one sentence out, and those of another note that say otherwise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from math import log
from typing import NamedTuple

from stillhouse.backends.checker import Verdict
from stillhouse.backends.finder import SURELY_ANSWERS, Find
from stillhouse.checking.details import figures_in, has_a_date, lacking_in
from stillhouse.checking.grounds import Ground, Line, as_prose, passage_of
from stillhouse.memory.excerpt import episode_of
from stillhouse.recall import subject_of
from stillhouse.text.english import LEANING, SPEAKERS, any_of, pattern
from stillhouse.text.languages import is_english
from stillhouse.text.words import stems, words

MOST_LINES = 4
WORTH_A_LINE = 0.12
"""Of a sentence's words, what a further line has to add."""
WHOLE_CHARACTERS = 1200
SURELY_CONTRADICTS = 0.9
MAY_CONTRADICT = 0.3
DOUBTS = 0.15
"""Of a sentence that does follow, the checker hardly ever thinks it this likely that the text contradicts it."""
SAME_SUBJECT = 0.75
NO_ANSWER_IN_A_NOTE = -5
NO_ANSWER_IN_A_SENTENCE = 2
"""Leads of the finder's. The model writes in the question's words, so more is asked of its sentence."""
MOST_TO_QUOTE_FROM = 4

Judge = Callable[[str, str], Verdict | None]
"""Of a text and a sentence. None if no checker knows their language."""

LEANS = pattern(rf"\A\W*(?:\w+\W+){{0,3}}?{any_of(LEANING)}")
"""On the sentence before."""
_PERSONAL = pattern(any_of(SPEAKERS, ["me", "you", "your"]))


class Backing(NamedTuple):
    lines: Sequence[Line] = ()
    """None bear it out, if there are none."""
    odds: float | None = 0
    """The checker's best. None if it could not say."""


@dataclass
class Support:
    question: str
    grounds: Sequence[Ground]
    judge: Judge
    find: Find
    bar: float
    _verdicts: dict[tuple[str, str], Verdict | None] = field(default_factory=dict)

    def backing(self, sentence: str, claim: str) -> Backing:
        """`claim` is the sentence with what it leans on, so that it can stand alone."""
        titled = self._titled(sentence, claim)
        if titled:
            return Backing(titled, 1)
        best = Backing()
        for lines in self._candidates(claim):
            passage = passage_of(lines, is_dated=has_a_date(claim))
            around = self._around(lines, claim)
            is_copied = len(lines) == 1 and words(claim) == words(as_prose(lines[0].text))
            if (is_copied or _is_about(around, claim)) and not lacking_in(around, sentence, self.question):
                verdict = Verdict(1, 0) if is_copied else self._verdict(passage, claim)
                if verdict is None:
                    return Backing(odds=None)
                odds = verdict.follows if verdict.contradicts < DOUBTS else 0
                if odds >= self.bar:
                    return Backing(lines if len(lines) <= MOST_LINES else self.cover(claim, lines) or lines, odds)
                best = Backing(odds=max(best.odds or 0, odds))
        return best

    def belies_the_question(self, claim: str, lines: Sequence[Line]) -> bool:
        """A true sentence is no answer if the note is about another year, person or case than the one asked about."""
        verdict = self._verdict(passage_of(lines, is_dated=has_a_date(claim)), f"{self.question} {claim}")
        return verdict is not None and verdict.contradicts >= MAY_CONTRADICT

    def is_beside_the_question(self, sentence: str, lines: Sequence[Line]) -> bool:
        """The finder misses the answer in many a terse note, so it must miss it in the sentence too.

        It learned from an encyclopedia, and is lost among "I" and "you".
        """
        if _PERSONAL.search(self.question):
            return False

        def lacks_an_answer(text: str, least_lead: float) -> bool:
            found = self.find(self.question, text)
            return found is not None and found.lead < least_lead

        note = as_prose(self._around(lines, sentence))
        return lacks_an_answer(sentence, NO_ANSWER_IN_A_SENTENCE) and lacks_an_answer(note, NO_ANSWER_IN_A_NOTE)

    def answering(self) -> str:
        """The sentence of the owner's notes that surely answers the question, of the latest note that has one."""
        if any(ground.id and not ground.note for ground in self.grounds):  # The owner has corrected such an answer.
            return ""
        lines = []
        for ground in [it for it in self.grounds if it.note and not (it.is_outside or it.header)][:MOST_TO_QUOTE_FROM]:
            found = self.find(self.question, as_prose(passage_of(ground.lines)))
            if found and found.lead >= SURELY_ANSWERS:
                holding = [line for line in ground.lines if found.words in as_prose(line.text)]
                lines += self.cover(self.question, holding)[:1] or holding[:1]
        return as_prose(max(lines, key=lambda line: line.ground.day or date.min).text) if lines else ""

    def lacking(self, sentence: str) -> list[str]:
        """Its details that are in none of the grounds."""
        return lacking_in(passage_of(self._lines, is_dated=has_a_date(sentence)), sentence, self.question)

    def has_the_words_of(self, text: str) -> bool:
        """Whether the nearest lines have half of them."""
        wanted = stems(text)
        return bool(wanted) and len(wanted & stems(passage_of(self.cover(text)))) * 2 >= len(wanted)

    def lends_a_figure(self, text: str) -> bool:
        """Rightly or wrongly."""
        held = {it.value for line in self.cover(text) for it in figures_in(line.text) if not it.is_in_words}
        return self.has_the_words_of(text) and any(it.value in held for it in figures_in(text))

    def against(self, claim: str, lines: Sequence[Line]) -> list[Line]:
        """The checker takes another subject for a contradiction, so the words have to show that it is the same."""
        subject = subject_of(self.question) & stems(passage_of(lines))
        notes = {line.ground.note for line in lines}
        others = (line for line in self._lines if line.ground.note and line.ground.note not in notes)
        said = {it for line in lines for it in line.stems if it.isalpha()}
        alike = [
            line
            for line in others
            if subject and subject <= line.stems | line.ground.subject
            if len(said & line.stems) >= int(SAME_SUBJECT * min(len(said), sum(map(str.isalpha, line.stems))))
        ]
        verdicts = ((line, self._verdict(passage_of([line]), claim)) for line in alike[:MOST_LINES])
        return [line for line, verdict in verdicts if verdict and verdict.contradicts >= SURELY_CONTRADICTS][:1]

    def cover(self, text: str, among: Sequence[Line] | None = None) -> list[Line]:
        """The few lines that together have the most of its rarer words, in the order of the notes."""
        lines = self._lines if among is None else among
        wanted = set(stems(text))
        worth = {stem: log(1 + len(lines) / sum((stem in line.stems for line in lines), 1)) for stem in wanted}
        least = WORTH_A_LINE * sum(worth.values())
        taken: list[Line] = []

        def gain(line: Line) -> float:
            # A heading tells the cat's row from the dog's.
            is_near = any(line.ground is other.ground for other in taken)
            headed = sum(worth[stem] for stem in (wanted & line.ground.subject) - line.stems)
            return sum(worth[stem] for stem in wanted & line.stems) * (1 + is_near / 2) + headed / 2

        while lines and len(taken) < MOST_LINES:
            best = max(lines, key=gain)
            has_a_figure = any(not stem.isalpha() for stem in wanted & best.stems)
            if gain(best) <= (least if taken and not has_a_figure else 0):
                break
            taken.append(best)
            wanted -= best.stems | best.ground.subject
        return [line for line in lines if line in taken]

    @cached_property
    def _lines(self) -> list[Line]:
        return [line for ground in self.grounds for line in ground.lines]

    def _titled(self, sentence: str, claim: str) -> list[Line]:
        """A list's item may be a note's title or heading, if that stands under what the list is of."""
        item = words(as_prose(sentence))
        grounds = (it for it in self.grounds if item in it.titles and subject_of(claim) <= it.subject)
        return next((ground.lines[:1] for ground in grounds if "#" in ground.id and ground.lines), [])

    def _candidates(self, claim: str) -> Iterator[Sequence[Line]]:
        """The nearest lines, and then all of their excerpt. Words do not find those of another language."""
        nearest = self.cover(claim)
        leaned_on = [it for line in nearest if LEANS.match(line.text) for it in _before(line)]
        lines = [line for line in self._lines if line in nearest or line in leaned_on]
        lines = [line for line in lines if _may_be_joined(line.ground, lines, f"{self.question} {claim}")]
        yield from [lines] if lines else ()
        noted = [ground for ground in self.grounds if ground.id]
        for ground in [*dict.fromkeys(line.ground for line in nearest)][:2] or noted[:2]:
            if len(ground.text) <= WHOLE_CHARACTERS and ground.lines != lines:
                yield ground.lines

    def _around(self, lines: Sequence[Line], claim: str) -> str:
        """A name or a year may stand anywhere in the excerpt."""
        grounds = dict.fromkeys(line.ground for line in lines)
        return passage_of((line for ground in grounds for line in ground.lines), is_dated=has_a_date(claim))

    def _verdict(self, passage: str, claim: str) -> Verdict | None:
        pair = as_prose(passage), claim
        if pair not in self._verdicts:
            self._verdicts[pair] = self.judge(*pair)
        return self._verdicts[pair]


def _is_about(text: str, claim: str) -> bool:
    """Given a text that only touches its subject, the checker passes a claim that it knows to be true or likely."""
    subject = subject_of(claim)
    has_its_words = len(subject & stems(text)) * 2 >= max(len(subject), 1)
    return has_its_words or not (is_english(text) and is_english(claim))


def _may_be_joined(ground: Ground, lines: Sequence[Line], said: str) -> bool:
    """Given two notes as one text, the checker lends the figure of one to the subject of the other.

    So a file with a title counts beside another only if that other, the question or the sentence names it.
    """
    others = [line.ground.text for line in lines if line.ground.note not in ("", ground.note)]
    named = stems(" ".join([said, *others]))
    titles = [title for it in ground.titles if (title := stems(" ".join(filter(str.isalpha, it))))]
    is_a_file = ground.note not in ("", episode_of(ground.id))
    return not (others and is_a_file and titles) or any(len(title & named) * 2 > len(title) for title in titles)


def _before(line: Line) -> list[Line]:
    return line.ground.lines[: line.ground.lines.index(line)][-1:]
