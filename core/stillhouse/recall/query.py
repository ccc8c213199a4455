"""A question as recall reads it: what it is about in its conversation, and how much its answer needs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from stillhouse.text import english
from stillhouse.text.english import any_of, pattern
from stillhouse.text.moods import asks_for_a_text
from stillhouse.text.sentences import is_question, sentences
from stillhouse.text.speech import read_message
from stillhouse.text.words import stems, word_count, words

TURN_CHARACTERS = 300
FEWEST_TERMS_OF_A_SUBJECT = 2
TERMS_BEFORE_A_PRONOUN = 4
LONGEST_FOLLOW_UP = 25

Need = Literal["fact", "list", "count", "summary"]

_GOES_ON = pattern(rf"\A\W*{any_of(english.GOING_ON)}")
_FIRST_PERSON = pattern(rf"\b(?:{'|'.join(english.FIRST_PERSON)})\b")
_POINTS_BACK = pattern(any_of(english.POINTING_BACK))
_OPENING = rf"(?:\A|[.?!:,] )\W*(?:{any_of(english.OPENERS, english.ADDRESSING)}\W+)*"
_NEEDS: dict[Need, re.Pattern[str]] = {
    "summary": pattern(any_of(english.SUMMING_UP)),
    "count": pattern(any_of(english.HOW_MANY)),
    "list": pattern(
        rf"{_OPENING}{any_of(english.TO_LIST)}|{any_of(english.LISTING)}"
        rf"|(?<!\bat )(?<!\bafter ){any_of(english.EVERY)}"
        rf"(?! {any_of(english.TIMES, english.WEEKDAYS, ['day', 'right'])})"
        rf"|{_OPENING}(?:what|which|who) (?:are|were) {any_of(english.OURS)}"
        rf"|{_OPENING}(?:what|which) (?:\w+ ){{0,2}}\w+[^\Wsui]s {any_of(english.PLURAL_VERBS)}"
    ),
}
_EXPLAINING = pattern(rf"(?!{any_of(english.FOR_A_FACT)}){any_of(english.FOR_AN_EXPLANATION, english.FOR_AN_OPINION)}")
_LOOKS_BACK = pattern(any_of(english.LOOKING_BACK))
_NOT_A_SUBJECT = stems(" ".join([*english.FILLERS, *english.SUMMING_UP, *english.TO_LIST, *english.EVERY]))


@dataclass(frozen=True)
class Query:
    text: str
    asked_before: Sequence[str] = ()
    """In this conversation, oldest first."""
    last_reply: str = ""
    known_answers: Collection[str] = ()
    """Those that the prompt has anyway, with their messages."""
    within: Sequence[str] | None = None
    """The ids of the only documents to look in."""
    reads_all: bool = False
    hidden: str = ""
    """No excerpt with these words is recalled. It is for measuring what is said when the notes lack the answer."""

    @cached_property
    def subject(self) -> frozenset[str]:
        return subject_of(self.text)

    @cached_property
    def is_a_follow_up(self) -> bool:
        return bool(self.asked_before) and _leans(self.text)

    @property
    def is_personal(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text))

    @property
    def subject_is_thin(self) -> bool:
        return len(self.subject) < FEWEST_TERMS_OF_A_SUBJECT

    @cached_property
    def is_bare(self) -> bool:
        """Whether it brings no subject of its own, as with "yes please" or "put that in an email"."""
        return self.is_a_follow_up and not self.subject

    @cached_property
    def in_context(self) -> str:
        """With the message that opened its subject, and the last that added to it."""
        if not self.is_a_follow_up:
            return self.text
        earlier = [text for text in self.asked_before if subject_of(text)]
        opening = [text for text in earlier if not _leans(text)][-1:] or earlier[:1]
        context = (text[:TURN_CHARACTERS] for text in dict.fromkeys([*opening, *earlier[-1:]]))
        return " ".join([*context, self.own_words if self.own_words not in earlier else ""]).strip()

    @cached_property
    def own_words(self) -> str:
        """A bare message takes up what the last reply offered, or else what was last asked."""
        if not self.is_bare:
            return self.text
        offer = [text for text in sentences(self.last_reply)[-1:] if is_question(text) and subject_of(text)]
        return [self.text, *filter(subject_of, self.asked_before), *offer][-1][:TURN_CHARACTERS]

    @cached_property
    def need(self) -> Need:
        """By what the owner asks, and not by what they state or paste. "Summarise this" is about its own text."""
        speech = read_message(self.text)
        asked = "" if speech.quotes or self.is_bare else speech.said("question", "request") or self._if_short
        return next(
            (need for need, words in _NEEDS.items() if words.search(asked)), "list" if self.reads_all else "fact"
        )

    @property
    def wants_one_fact(self) -> bool:
        """Such as a name, a date or a figure, and no explanation."""
        is_one_question = self.need in ("fact", "count") and len(sentences(self.text)) == 1 and is_question(self.text)
        return is_one_question and not _EXPLAINING.search(self.text) and not asks_for_a_text(self.text)

    @property
    def looks_back(self) -> bool:
        """Whether it is about what was lately said or done."""
        return bool(_LOOKS_BACK.search(self.text))

    @property
    def _if_short(self) -> str:
        """Such as "All our suppliers", which reads like a statement."""
        return self.text if _NEEDS["list"].match(self.text) or _NEEDS["summary"].match(self.text) else ""


def subject_of(text: str) -> frozenset[str]:
    """Its stems, without those that any request may have."""
    return stems(text) - _NOT_A_SUBJECT


def _leans(text: str) -> bool:
    """Whether it needs what was said before. In "How long must jam boil before it sets?" the "it" is the jam."""
    pointer = _POINTS_BACK.search(text)
    points_back = pointer is not None and len(subject_of(text[: pointer.start()])) < TERMS_BEFORE_A_PRONOUN
    is_thin = len(subject_of(text)) < FEWEST_TERMS_OF_A_SUBJECT
    return word_count(words(text)) <= LONGEST_FOLLOW_UP and (is_thin or points_back or bool(_GOES_ON.search(text)))
