"""The one fusion and the one gate. Every kind of evidence is ranked and let in by these."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from stillhouse.text.words import stems

Key = TypeVar("Key")

FAR = "it is about something else"
BEHIND = "it is well behind the best"
NO_ROOM = "better ones took all the places"
KEYWORDS_IN_A_MATCH = 0.004
"""What a point of BM25 adds to the likeness of two messages."""


class Bar(NamedTuple):
    """Either is enough."""

    likeness: float
    share_of_words: float


# Likeness is on the scales of `Vectors`, which are the same for any embedder.
BARS = {
    "excerpt": Bar(0, 0.3),
    "subject": Bar(0.35, 0.75),
    "pattern": Bar(0.03, 0.5),
    "pattern for a post": Bar(0.3, 0.5),  # A long text is a little like everything, and the model uses all it sees.
    "message": Bar(0.03, 0.5),
    "rule": Bar(0.3, 0.5),
    "case": Bar(0.38, 1.1),  # Words alone are never enough for these two: "cancel my card" is not "cancel my flight".
    "skill": Bar(0.12, 1.1),
}


def why_chosen(kind: str, likeness: float, share_of_words: float = 0) -> str:
    """Empty if it does not bear on the question."""
    bar = BARS[kind]
    is_near = likeness >= bar.likeness
    has_words = share_of_words >= bar.share_of_words
    reasons = ["it is near in meaning"] * is_near + ["it has the question's words"] * has_words
    return ", and ".join(reasons)


def share_of_words(question: str, text: str) -> float:
    wanted = stems(question)
    return len(wanted & stems(text)) / len(wanted) if wanted else 0


def fuse(cosines: Mapping[Key, float], keyword_scores: Mapping[Key, float], worth: float = 0.5) -> dict[Key, float]:
    """From 0 to 1. `worth` is the keywords' part: at a half, their best match ties with the best by meaning alone."""
    lowest = min(cosines.values(), default=0)
    span = max(cosines.values(), default=0) - lowest
    top = max(keyword_scores.values(), default=0) or 1
    scores = {key: (1 - worth) * ((cosine - lowest) / span if span else 1) for key, cosine in cosines.items()}
    for key, score in keyword_scores.items():
        scores[key] = scores.get(key, 0) + worth * score / top
    return scores


def keyword_scores(question: str, texts: Sequence[str]) -> list[float]:
    """BM25 over a few texts that have no index. The plain variant would score a common word below zero."""
    from rank_bm25 import BM25Plus

    corpus = [sorted(stems(text)) for text in texts]
    if not any(corpus):
        return [0.0] * len(texts)
    return list(map(float, BM25Plus(corpus, delta=0).get_scores(sorted(stems(question)))))
