"""When one text counts as a copy of another."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from stillhouse.text.words import runs_of, telling_terms, words

QUOTED_WORDS = 8
PROMPT_OVERLAP = 0.7


def quotes(text: str, source: str) -> bool:
    return not set(runs_of(words(text), QUOTED_WORDS)).isdisjoint(runs_of(words(source), QUOTED_WORDS))


class PromptPhrases:
    def __init__(self, prompts: Iterable[str]) -> None:
        self._phrases = _phrases_in(tuple(prompts))

    def make_up(self, text: str) -> bool:
        """Whether the model has handed our own words back."""
        phrases = list(runs_of(words(text), 3))
        return sum(phrase in self._phrases for phrase in phrases) >= max(len(phrases), 1) * PROMPT_OVERLAP


@lru_cache(4)  # Every step of a run has the same prompts.
def _phrases_in(prompts: tuple[str, ...]) -> frozenset[tuple[str, ...]]:
    return frozenset(run for prompt in prompts for run in runs_of(words(prompt), 3))


def keeps_most_of(old: str, new: str) -> bool:
    """As a copy does, or an edit, under whatever name."""
    terms = _terms(old)
    return len(terms & _terms(new)) * 2 > len(terms)


class Originals:
    """`keeps_most_of` for many old texts at once."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._sizes: list[int] = []
        self._holding: dict[str, list[int]] = {}
        for number, terms in enumerate(map(_terms, texts)):
            self._sizes.append(len(terms))
            for term in terms:
                self._holding.setdefault(term, []).append(number)

    def any_kept_by(self, new: str) -> bool:
        shared = Counter(
            number for term in (_terms(new) if self._sizes else ()) for number in self._holding.get(term, ())
        )
        return any(count * 2 > self._sizes[number] for number, count in shared.items())


@lru_cache(256)
def _terms(text: str) -> set[str]:
    """Without the numbers of a list's steps, which any two lists share."""
    return {term for term in telling_terms(text) if not (term.isdigit() and len(term) == 1)}
