"""Recall's one way to vectors. Each comparison has its own prefix, and a scale that is fitted to the embedder."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stillhouse.llm.embedding import Embedder
from stillhouse.llm.vectors import Matrix, Vector
from stillhouse.memory.text_vectors import TextVectors
from stillhouse.store.packaged import everyday_messages, unrelated_sentences
from stillhouse.workspace import Workspace

BY_CHANCE = 99
"""The percentile of unrelated pairs that counts as no likeness at all."""


@dataclass
class Vectors:
    workspace: Workspace
    embedder: Embedder
    _fresh: dict[tuple[str, str], Vector | None] = field(default_factory=dict)
    """What is being asked is never stored, since a private chat stores nothing."""

    def of_questions(self, texts: Sequence[str]) -> list[Vector | None]:
        """For finding what may answer them."""
        return self._embedded(texts, self.embedder.space.query_prefix)

    def likeness_of_answer(self, cosine: float) -> float:
        """Of a question and a passage: below 0 for 99 of 100 that are unrelated, and 1 at most."""
        return (cosine - self._chance) / (1 - self._chance)

    def to_passages(self, question: str, passages: Sequence[str]) -> list[float]:
        """On that scale, for passages that have no index."""
        [vector] = self.of_questions([question])
        if vector is None or not passages:
            return [-1.0] * len(passages)
        stored = self._stored(passages, self.embedder.space.document_prefix)
        return list(map(self.likeness_of_answer, (stored @ vector).tolist()))

    def to_messages(self, message: str, others: Sequence[str]) -> list[float]:
        """About 0 for unrelated messages, under 0.3 for 99 of 100 of them, and 1 for the same."""
        [vector] = self._embedded([message], self.embedder.space.like_prefix) if others else [None]
        if vector is None:
            return [0.0] * len(others)
        return list((self.of_messages(others) @ self._centred(vector[None])[0]).tolist())

    def of_messages(self, texts: Sequence[str]) -> Matrix:
        """The product of two rows is the likeness of two messages."""
        return self._centred(self._stored(texts, self.embedder.space.like_prefix))

    def _centred(self, matrix: Matrix) -> Matrix:
        """What is left without that which all messages share. Embedders differ most in how much that is."""
        centred = np.where(matrix.any(axis=1, keepdims=True), matrix - self._centre, 0)
        return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9), np.float32)

    @cached_property
    def _centre(self) -> Vector:
        return np.asarray(self._stored(everyday_messages(), self.embedder.space.like_prefix).mean(axis=0))

    @cached_property
    def _chance(self) -> float:
        space = self.embedder.space
        questions = self._stored(everyday_messages(), space.query_prefix)
        cosines = questions @ self._stored(unrelated_sentences(), space.document_prefix).T
        return min(float(np.percentile(cosines, BY_CHANCE)), 0.98)

    def _stored(self, texts: Sequence[str], prefix: str) -> Matrix:
        return TextVectors(self.workspace.database, self.embedder, prefix).of(texts)

    def _embedded(self, texts: Sequence[str], prefix: str) -> list[Vector | None]:
        missing = [text for text in dict.fromkeys(texts) if (prefix, text) not in self._fresh]
        self._fresh |= zip(((prefix, text) for text in missing), self.embedder.embed(missing, prefix), strict=True)
        return [self._fresh[prefix, text] for text in texts]
