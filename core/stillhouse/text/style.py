"""What code can measure in a text. Rules are checked, and habits are found, by the same measures."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from stillhouse.text import english
from stillhouse.text.clean import plain
from stillhouse.text.english import any_of, pattern
from stillhouse.text.sentences import sentences
from stillhouse.text.words import EMOJI, word_count, words

A_SMILEY = "🙂"
ITEM = r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(?=\S)"
_PLAIN_WORD = any_of(english.STOP_WORDS, english.OPENERS, english.FOLLOWING_ON, english.ADMIRING, ["indeed", "true"])
_OPENING_PRAISE = rf"\A[^.!?]*?{any_of(english.PRAISING, english.ADMIRING)}"
_NO_NAME = rf"{_PLAIN_WORD}|[a-z]{{4,}}ly\b"

Unit = Literal["words", "sentences", "paragraphs", "questions", "sentence_words"]
Feature = Literal[
    "closing_question",
    "opening_question",
    "question",
    "list",
    "bold",
    "first_person",
    "second_person",
    "figure",
    "example",
    "exclamation",
    "emoji",
    "hashtag",
    "dash",
    "quotation",
    "greeting",
    "name",
    "praise",
    "opening_praise",
    "hedge",
    "apology",
]


@dataclass(frozen=True)
class Sign:
    """How a feature shows, and the words for having it and for lacking it. Those read as orders too."""

    found_by: re.Pattern[str]
    present: str
    absent: str
    instead: str | None = None
    """What can take its place, where it is banned. Otherwise its sentence has to go."""
    enough: int = 1
    """So many meet a demand for it. One is enough to break a ban."""


SIGNS: dict[Feature, Sign] = {
    "closing_question": Sign(pattern(r"[?؟]\W{0,12}\Z"), "end with a question", "end with a statement, not a question"),
    "opening_question": Sign(
        pattern(r"\A[^.!?؟。\n]*[?؟]"), "open with a question", "open with a statement, not a question"
    ),
    "question": Sign(pattern("[?؟]+"), "ask a question", "ask no questions"),
    "list": Sign(pattern(ITEM), "use a list with bullet points", "use no lists", instead="", enough=2),
    "bold": Sign(
        pattern(r"\*\*([^*\n]+)\*\*|^#{1,6} "),
        "use bold type or headings",
        "use no bold type or headings",
        instead=r"\1",
    ),
    "first_person": Sign(
        re.compile(r"\b(?:I(?!\.\w|/)|[Mm]y|[Mm]e|[Mm]yself)\b"),
        'speak in the first person, with "I"',
        'never use the words "I", "me" or "my"',
    ),
    "second_person": Sign(
        pattern(r"\byou(?:rs?|rself)?\b"), 'address the reader as "you"', 'never use the words "you" or "your"'
    ),
    "figure": Sign(pattern(r"\d[\d,.]*"), "give a number, in digits", "give no numbers"),
    "example": Sign(pattern(any_of(english.EXEMPLIFYING)), 'give an example, with "for example"', "give no examples"),
    "exclamation": Sign(pattern(r"!+(?![=\[])"), "use an exclamation mark", "use no exclamation marks", instead="."),
    "emoji": Sign(
        pattern(f" ?[{EMOJI}][\ufe0f\u200d]*"), f"use an emoji, such as {A_SMILEY}", "use no emoji", instead=""
    ),
    "hashtag": Sign(pattern(r"(?<![\w&/#])#([^\W\d_]\w+)"), "add a #hashtag", "use no hashtags", instead=r"\1"),
    "dash": Sign(pattern(r"(?<=[^\s\d])(?: ?— ?| (?:–|--?) )"), "use a dash", "use no dashes", instead=", "),
    "quotation": Sign(pattern(r'["“][^"“”\n]{3,200}["”]'), "quote a few words", "use no quotation marks"),
    "greeting": Sign(pattern(rf"\A\W*{any_of(english.GREETINGS)}"), "open with a greeting", "open without a greeting"),
    "name": Sign(
        pattern(rf"\A(?:{any_of(english.GREETINGS)},? )?@?(?!{_NO_NAME})\w[\w.-]*[,:]\s"),
        "begin with the name of the person whom you answer",
        "do not begin with anyone's name",
    ),
    "opening_praise": Sign(
        pattern(_OPENING_PRAISE),
        "open with thanks or a compliment",
        "open with your own point, not with thanks or a compliment",
    ),
    "praise": Sign(
        pattern(f"{_OPENING_PRAISE}|{any_of(english.PRAISING)}"),
        "thank or praise the other person",
        "give no praise or thanks",
    ),
    "hedge": Sign(
        pattern(any_of(english.HEDGING)), "say where it is uncertain", 'avoid hedges such as "perhaps" and "might"'
    ),
    "apology": Sign(pattern(any_of(english.APOLOGISING)), "say sorry", "make no apologies"),
}


@dataclass(frozen=True)
class Style:
    text: str

    @cached_property
    def sizes(self) -> dict[Unit, float]:
        lengths = [_length(part) for part in sentences(self.text) if any(map(str.isalpha, part))]
        return {
            "words": _length(self.text),
            "sentences": len(lengths),
            "paragraphs": len(re.split(r"\n\s*\n", self.text)),
            "questions": self.features["question"],
            "sentence_words": max(lengths, default=0),
        }

    @cached_property
    def features(self) -> dict[Feature, int]:
        """How often it has each."""
        return {name: len(sign.found_by.findall(self.text)) for name, sign in SIGNS.items()}

    def has(self, feature: Feature) -> bool:
        return self.features[feature] >= SIGNS[feature].enough

    @cached_property
    def words(self) -> list[str]:
        return words(self.text)

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(self.words)} "

    def says(self, phrase: str) -> int:
        """How often, as whole words in any case. A phrase with symbols, such as "!" or "C++", is matched as it is."""
        wanted = words(phrase)
        if wanted and not re.search(r"[^\w\s'’,.-]", phrase):
            return self._spaced.count(f" {' '.join(wanted)} ")
        return self.text.casefold().count(plain(phrase).casefold())

    def opens_with(self, phrase: str) -> bool:
        return self._spaced.startswith(f" {' '.join(words(phrase))} ")

    def leads_in_with(self, phrase: str) -> bool:
        return any(style_of(sentence).opens_with(phrase) for sentence in sentences(self.text))

    def ends_with(self, phrase: str) -> bool:
        return self._spaced.endswith(f" {' '.join(words(phrase))} ")


@lru_cache(4096)
def style_of(text: str) -> Style:
    return Style(plain(text).strip())


def _length(text: str) -> float:
    return word_count(words(re.sub("['’]", "", text)))
