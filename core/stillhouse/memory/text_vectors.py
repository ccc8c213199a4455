"""Vectors of texts that are not patterns, such as skills, cached under the text and the embedder."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stillhouse.llm import vectors
from stillhouse.llm.embedding import Embedder, Space, baseline_of
from stillhouse.llm.vectors import Matrix
from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.store.packaged import unrelated_sentences
from stillhouse.store.records import digest


class TextVectors:
    """Unless a prefix is given, they are for comparing like with like."""

    def __init__(self, database: Database, embedder: Embedder, prefix: str | None = None) -> None:
        self._database = database
        self._embedder = embedder
        self._prefix = embedder.space.like_prefix if prefix is None else prefix

    @cached_property
    def space(self) -> Space:
        """With the baseline of this prefix."""
        space = self._embedder.space
        if self._prefix == space.document_prefix:
            return space
        return space.model_copy(update={"baseline": baseline_of(self.of(unrelated_sentences()))})

    def of(self, texts: Sequence[str]) -> Matrix:
        """A row for each text. One that the embedder refuses is all zeros, and so is like nothing."""
        keys = {text: digest([self._embedder.space.digest, self._prefix, text]) for text in texts}
        sql = f"SELECT key, vector FROM text_vectors WHERE key {AMONG}"
        stored = {key: vector for key, vector in self._database.rows(sql, as_list(keys.values()))}
        packed = {text: stored.get(key, b"") for text, key in keys.items()}
        missing = [text for text in keys if not packed[text]]
        for text, vector in zip(missing, self._embedder.embed(missing, self._prefix), strict=True):
            if vector is not None:
                packed[text] = vectors.pack(vector)
                self._database.execute("INSERT OR IGNORE INTO text_vectors VALUES (?, ?)", keys[text], packed[text])
        matrix = np.zeros((len(texts), self._embedder.space.dimensions), np.float32)
        for row, text in enumerate(texts):
            if packed[text]:
                matrix[row] = vectors.unpack(packed[text])
        return matrix

    def likeness(self, text: str, others: Sequence[str]) -> list[float]:
        vector = self.of([text])[0]
        return [self.space.likeness_at(cosine) for cosine in (self.of(others) @ vector).tolist()]


def forget_text_vectors(database: Database) -> None:
    """All of them, since a key does not say whose text it was."""
    database.execute("DELETE FROM text_vectors")
