"""What code checks itself, since a model barely notices it: figures with their units, names and addresses."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from stillhouse.text import english
from stillhouse.text.clean import plain
from stillhouse.text.english import any_of
from stillhouse.text.figures import DIGITS, value_of
from stillhouse.text.languages import is_english
from stillhouse.text.words import phrase, stems, words

LEAST_QUOTED_WORDS = 3
LETTERS_OF_A_NAME = 4
"""So many have to agree, which lets "Norman" stand for "Normandy"."""

_IN_WORDS = {word: number for number, word in enumerate(english.UP_TO_NINETEEN)}
_IN_WORDS |= {word: number * 10 for number, word in enumerate(english.TWENTY_TO_NINETY, 2)}
_IN_WORDS |= {word: number for number, word in enumerate(english.FIRST_TO_TWELFTH, 1)}
_IN_WORDS |= {"once": 1, "twice": 2, "dozen": 12, "hundred": 100}
_WORD = "|".join(sorted(_IN_WORDS, key=len, reverse=True))
_UNIT = "|".join(map(re.escape, sorted(english.UNITS, key=len, reverse=True)))
_FIGURE = re.compile(
    rf"(?P<sign>[$€£¥] ?)?(?:(?P<digits>{DIGITS})|\b(?P<words>(?:{_WORD})(?:[- ](?:{_WORD}))?)\b)"
    rf"(?: ?(?P<times>{'|'.join(english.MAGNITUDES)}|(?(sign)[mb]|(?!)))\b)?(?:[- ]?(?P<unit>{_UNIT})(?![^\W\d_]))?",
    re.IGNORECASE,
)
_ADDRESS = re.compile(
    r"\b(?:https?://[^\s<>()\[\]`\"]{1,300}|(?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,6}[a-z]{2,12}\b(?:/[\w./-]{0,300})?)"
)
_NAME = re.compile(r"(?<=[\w,;] )[A-Z][^\W\d_]+")
_ITEMS_NUMBER = re.compile(r"\A[\s*#]*\d{1,3}[.)]\s")
_QUOTATION = re.compile(r'["“«„]([^"“”«»„\n]{1,500})["”»“]')
_DATE = re.compile(rf"\b(?:19|20)\d\d\b|{any_of(map(str.title, (*english.MONTHS, *english.WEEKDAYS)))}")


class Figure(NamedTuple):
    value: str
    unit: str
    """Empty if it is none that code knows."""
    written: str
    is_in_words: bool

    def agrees_with(self, other: "Figure") -> bool:
        return self.value == other.value and (self.unit == other.unit or not (self.unit and other.unit))


def figures_in(text: str) -> list[Figure]:
    """
    >>> [figure[:2] for figure in figures_in("$70k, or twenty-five µg")]
    [('70000', '$'), ('25', 'microgram')]
    """
    found = []
    for match in _FIGURE.finditer(plain(text)):
        value = value_of(match["digits"]) if match["digits"] else _spelt(match["words"])
        times = (match["times"] or "").lower()
        if times and re.fullmatch(r"-?\d{1,20}(?:\.\d{1,20})?", value):
            value = value_of(f"{Decimal(value) * english.MAGNITUDES[_SHORT.get(times, times)]:f}")
        unit = (match["sign"] or "").strip() or english.UNITS.get((match["unit"] or "").casefold(), "")
        found.append(Figure(value, unit, match[0], bool(match["words"])))
    return found


_SHORT = {"m": "million", "b": "billion"}


def _spelt(number: str) -> str:
    first, *second = (_IN_WORDS[word] for word in words(number))
    return str(first * second[0] if second and second[0] in (12, 100) else first + sum(second))


def has_a_date(text: str) -> bool:
    return bool(_DATE.search(text))


def lacking_in(passage: str, sentence: str, question: str) -> list[str]:
    """The sentence's details that the passage does not have. The checker judges what it does with the question's."""
    addresses = [it.rstrip(".,;:!?/") for it in _ADDRESS.findall(sentence) if it.count(".") != len(it) // 2]
    rest = _ADDRESS.sub(" ", _ITEMS_NUMBER.sub("", sentence))
    known = f"{passage}\n{question}"
    return [
        *(it for it in addresses if it.casefold().partition("://")[2 if "://" in it else 0] not in known.casefold()),
        *_figures_lacking(passage, rest, question),
        *(_names_lacking(known, rest) if is_english(sentence) and is_english(passage) else ()),
        *(
            it
            for it in _QUOTATION.findall(rest)
            if len(words(it)) >= LEAST_QUOTED_WORDS and phrase(it) not in phrase(known)
        ),
    ]


def _figures_lacking(passage: str, sentence: str, question: str) -> Iterator[str]:
    """A figure in words with no unit is often none, as in "one of them"."""
    said = [it for it in figures_in(sentence) if it.unit or not it.is_in_words]
    held = figures_in(passage)
    lacking = [it for it in said if not any(map(it.agrees_with, held))]
    # "It is 0.05 mg, not 0.5."
    asked = figures_in(question) if len(lacking) < len(said) else []
    for figure in lacking:
        is_implied = figure.value == "1" and figure.unit and not stems(figure.unit).isdisjoint(stems(passage))
        if not (any(map(figure.agrees_with, asked)) or (is_implied and figure.is_in_words)):
            yield figure.written


def _names_lacking(known: str, sentence: str) -> Iterator[str]:
    """Before a colon stands a label, whose capitals show nothing."""
    label, colon, rest = sentence.partition(": ")
    beginnings = {stem[:LETTERS_OF_A_NAME] for stem in stems(known)}
    for name in _NAME.findall(rest if colon and label.istitle() else sentence):
        if not {stem[:LETTERS_OF_A_NAME] for stem in stems(name)} <= beginnings:
            yield name
