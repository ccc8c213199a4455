"""What may set one text apart from another. Each trait is a check, so a finding can become a rule as it is."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from stillhouse.persona.checks import Check
from stillhouse.text.english import STOP_WORDS
from stillhouse.text.style import SIGNS, Unit, style_of

MOST_CUTS = 8
MOST_PHRASES = 150
LONGEST_PHRASE = 4
LONGEST_FORMULA = 12
FEWEST_USES = 4

_UNITS: tuple[Unit, ...] = ("words", "sentences", "paragraphs", "questions", "sentence_words")
_CLAUSE = re.compile(r"[^\W\d_]+(?:(?:[ '’-]|, )[^\W\d_]+)*")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")


@dataclass(frozen=True)
class Trait:
    name: str
    """The same for every number that the check could have."""
    check: Check


def form_traits(texts: Sequence[str]) -> list[Trait]:
    """The closed list, in our own words. Its numbers are round ones that divide these texts."""
    found = [Trait(f"max_{unit}", _ceiling(unit, most)) for unit in _UNITS for most in _cuts(texts, unit)]
    found += [Trait("min_words", Check(min_words=most + 1)) for most in _cuts(texts, "words")]
    for name in SIGNS:
        found += [Trait(name, Check(required=(name,))), Trait(f"no_{name}", Check(banned=(name,)))]
    return found


def cuts_for(name: str, liked: Sequence[str], faulted: Sequence[str]) -> list[Trait]:
    """The numbers that a trait could have: those that just fit a liked text, and one that no faulted text reaches."""
    unit = next((unit for unit in _UNITS if name in (f"max_{unit}", f"min_{unit}")), None)
    if unit is None:
        return [Trait(name, trait_for(name, None) or Check())]
    sizes, wrong = ([style_of(text).sizes[unit] for text in texts] for texts in (liked, faulted))
    if name == "min_words":
        floors = {int(size) // 5 * 5 for size in (*sizes, max(wrong) * 1.5)}
        return [Trait(name, Check(min_words=least)) for least in sorted(floors - {0}, reverse=True)]
    guess = min(float(np.median(wrong)) / 2, min(wrong) * 0.75)
    return [Trait(name, _ceiling(unit, most)) for most in sorted({_rounded(unit, it) for it in (*sizes, guess)})]


def trait_for(name: str, number: int | None) -> Check | None:
    """None if it needs a number and has none."""
    if name.startswith(("max_", "min_")):
        return Check.model_validate({name: number}) if number else None
    return Check.model_validate({"banned": name[3:]} if name.startswith("no_") else {"required": name})


def phrase_traits(drafts: Sequence[tuple[str, str]], versions: Sequence[str]) -> list[Trait]:
    """Each draft comes with what it answered. Only words that the owner wrote can become required."""
    stock = Counter(it for text, heard in drafts for it in phrases_in(text) - phrases_in(heard))
    openings = Counter(it for text, _ in drafts for it in set(_formulas(text, is_ending=False)[:LONGEST_PHRASE]))
    added = Counter(it for text in versions for it in phrases_in(text) if it not in stock)
    found = [Trait("no_phrase", Check(banned_phrase=(it,))) for it in _common(stock)]
    found += [Trait("no_opening", Check(banned_opening=(it,))) for it in _common(openings)]
    for name, is_ending in {"opening": False, "ending": True}.items():
        formulas = Counter(it for text in versions for it in _formulas(text, is_ending=is_ending))
        found += [Trait(name, Check.model_validate({f"required_{name}": it})) for it in _common(formulas)]
    return found + [Trait("phrase", Check(required_phrase=(it,))) for it in _common(added)]


def phrases_in(text: str) -> set[str]:
    """Runs of words within a clause, in lower case, with at least one word that says something."""
    found = set()
    for clause in _CLAUSE.findall(text.lower().replace("’", "'")):
        for part in map(_WORD.findall, clause.split(", ")):
            for start in range(len(part)):
                runs = (part[start:end] for end in range(start + 1, min(start + LONGEST_PHRASE, len(part)) + 1))
                found |= {" ".join(run) for run in runs if not STOP_WORDS.issuperset(run)}
    return found


def _formulas(text: str, *, is_ending: bool) -> list[str]:
    """Its first or last words as they were written, from one word up."""
    found = list(re.finditer(r"\S+", text))
    if is_ending:
        return [" ".join(text[word.start() :].split()) for word in found[::-1][:LONGEST_FORMULA]]
    return [" ".join(text[: word.end()].split()) for word in found[:LONGEST_FORMULA]]


def _common(uses: Counter[str]) -> Iterator[str]:
    """The longer first, since of two that fit equally well it says more."""
    ranked = sorted(uses, key=lambda phrase: (-uses[phrase], -len(phrase), phrase))[:MOST_PHRASES]
    return (phrase for phrase in ranked if uses[phrase] >= FEWEST_USES and style_of(phrase).words)


def _cuts(texts: Iterable[str], unit: Unit) -> list[int]:
    sizes = [style_of(text).sizes[unit] for text in texts]
    return sorted({_rounded(unit, size) for size in np.quantile(sizes, np.linspace(0.1, 0.9, MOST_CUTS))})


def _rounded(unit: Unit, size: float) -> int:
    """Words go up to the next "under 45" or "under 50"."""
    return ceil((size + 1) / 5) * 5 - 1 if unit.endswith("words") else max(int(size), 1)


def _ceiling(unit: Unit, most: int) -> Check:
    return Check.model_validate({f"max_{unit}": most})
