"""Chooses the few skills that suit a situation, by keyword, by meaning and by how each has fared."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from rank_bm25 import BM25Okapi

from stillhouse.persona.skills import Skill
from stillhouse.text.words import STOP_WORDS, search_terms

LEAST_MATCH = 0.1
LEAST_SHARE_OF_BEST = 0.4
HALF_MATCH_TERMS = 2  # This many distinctive words in common give half of the keyword channel's score.
STEM_LETTERS = 6


def choose_skills(
    skills: Sequence[Skill], situation: str, likeness: Sequence[float], weights: Mapping[str, float], limit: int
) -> list[Skill]:
    """Best first. A weight ranks the skills that match; it never makes one match."""
    by_keyword = _keyword_scores([f"{skill.name} {skill.description}" for skill in skills], situation)
    matches = [(max(meaning, 0) + keyword) / 2 for meaning, keyword in zip(likeness, by_keyword, strict=True)]
    scores = {
        skill: match * weights.get(skill.name, 1)
        for skill, match in zip(skills, matches, strict=True)
        if match >= LEAST_MATCH
    }
    cutoff = max(scores.values(), default=0) * LEAST_SHARE_OF_BEST
    return sorted((skill for skill in scores if scores[skill] >= cutoff), key=lambda skill: -scores[skill])[:limit]


def _keyword_scores(triggers: Sequence[str], situation: str) -> list[float]:
    """From 0 to 1 on a fixed scale. Scaling by the best score would turn one stray word into a perfect match."""
    documents = list(map(_stems, triggers))
    if not any(documents):  # The library divides by zero.
        return [0.0] * len(documents)
    index = BM25Okapi(documents)
    # The library's own IDF is zero or negative for a word in half of the documents, as every word is among two.
    frequency = Counter(term for document in documents for term in set(document))
    index.idf = {term: _idf(count, len(documents)) / _idf(1, len(documents)) for term, count in frequency.items()}
    scores = index.get_scores(sorted(frequency.keys() & _stems(situation))).tolist()
    return [score / (score + HALF_MATCH_TERMS) for score in scores]


def _idf(holding: int, documents: int) -> float:
    return math.log(1 + (documents - holding + 0.5) / (holding + 0.5))


def _stems(text: str) -> list[str]:
    terms = search_terms(text, single_characters=False)
    ordinary = STOP_WORDS | {"use", "someone", "something", "one", "not"}  # The last are how triggers are phrased.
    return [term.removesuffix("s")[:STEM_LETTERS] for term in terms if term not in ordinary]
