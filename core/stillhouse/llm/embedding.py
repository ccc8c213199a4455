"""Turns texts of any length into unit vectors, one for each text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stillhouse.errors import CallFailed, EmbedderChanged, ModelUnavailable, TooLong
from stillhouse.llm import vectors
from stillhouse.llm.protocol import EmbedRequest, Model, ModelInfo
from stillhouse.llm.vectors import Matrix, Vector
from stillhouse.store.records import Record
from stillhouse.text.clean import visible
from stillhouse.text.sentences import divide

BATCH_SIZE = 64
LONGEST_WINDOW = 2048  # Ollama holds nomic-embed-text to this, though it advertises 8192.
CHARACTERS_PER_TOKEN = 3
SHORTEST_CHUNK = 32

# For documents and for queries, by a part of the model's name. Ollama adds none itself.
_PREFIXES = {
    "nomic-embed": ("search_document: ", "search_query: "),
    "e5-": ("passage: ", "query: "),
    "mxbai-embed": ("", "Represent this sentence for searching relevant passages: "),
}
_LIKE_PREFIXES = {"search_query: ": "clustering: ", "query: ": "query: "}


class Space(Record):
    """An embedder as it is recorded with its vectors. Vectors from two spaces are never compared."""

    model: str
    digest: str
    dimensions: int
    document_prefix: str
    query_prefix: str
    chunk_characters: int
    baseline: float
    """The median cosine of unrelated sentences. It differs widely between embedders."""

    @property
    def like_prefix(self) -> str:
        """For comparing two texts of one kind, such as two questions."""
        return _LIKE_PREFIXES.get(self.query_prefix, self.document_prefix)

    def cosine_at(self, likeness: float) -> float:
        """Convert from a scale that suits every embedder: 0 is unrelated and 1 is identical."""
        return self.baseline + likeness * (1 - self.baseline)

    def likeness_at(self, cosine: float) -> float:
        return (cosine - self.baseline) / (1 - self.baseline)


@dataclass(frozen=True)
class Embedder:
    """A text that the server will not embed gives None, and the rest of its batch is unharmed."""

    model: Model
    space: Space

    def documents(self, texts: Sequence[str]) -> list[Vector | None]:
        return self.embed(texts, self.space.document_prefix)

    def queries(self, texts: Sequence[str]) -> list[Vector | None]:
        return self.embed(texts, self.space.query_prefix)

    def embed(self, texts: Sequence[str], prefix: str) -> list[Vector | None]:
        chunked = [divide(visible(text).strip(), self.space.chunk_characters) for text in texts]
        flat = [chunk for chunks in chunked for chunk in chunks]
        found = (
            vector
            for start in range(0, len(flat), BATCH_SIZE)
            for vector in self._batch(flat[start : start + BATCH_SIZE], prefix)
        )
        return [_blend(chunks, [next(found) for _ in chunks]) for chunks in chunked]

    def _batch(self, chunks: list[str], prefix: str) -> list[Vector | None]:
        texts = tuple(prefix + chunk for chunk in chunks)
        try:
            reply = self.model.embed(EmbedRequest(model=self.space.model, digest=self.space.digest, texts=texts))
        except CallFailed as failure:
            if len(chunks) > 1:  # One bad item fails a whole request, so halve until it stands alone.
                middle = len(chunks) // 2
                return self._batch(chunks[:middle], prefix) + self._batch(chunks[middle:], prefix)
            if isinstance(failure, TooLong) and len(chunks[0]) > SHORTEST_CHUNK:
                parts = divide(chunks[0], len(chunks[0]) * 2 // 3)
                return [_blend(parts, self._batch(parts, prefix))]
            return [None]
        return [self._checked(vectors.decode(encoded)) for encoded in reply.vectors]

    def _checked(self, vector: Vector) -> Vector | None:
        if len(vector) != self.space.dimensions:
            raise EmbedderChanged(f"{self.space.model} now gives {len(vector)} dimensions, not {self.space.dimensions}")
        return vectors.unit(vector) if np.isfinite(vector).all() and vector.any() else None


def measure_space(model: Model, info: ModelInfo, unrelated_sentences: Sequence[str]) -> Space:
    """Learn an embedder's dimensions, and how alike it finds sentences that have nothing in common."""
    name = info.name.lower()
    document_prefix, query_prefix = next((pair for part, pair in _PREFIXES.items() if part in name), ("", ""))
    texts = tuple(document_prefix + text for text in unrelated_sentences)
    request = EmbedRequest(model=info.name, digest=info.digest, texts=texts)
    samples = [vectors.decode(encoded) for encoded in model.embed(request).vectors]
    if len({len(sample) for sample in samples}) > 1 or not all(s.any() and np.isfinite(s).all() for s in samples):
        raise ModelUnavailable(
            f"{info.name} gives unusable vectors. Choose another embedder, then `stillhouse reindex`."
        )
    matrix = np.stack([vectors.unit(sample) for sample in samples])
    return Space(
        model=info.name,
        digest=info.digest,
        dimensions=matrix.shape[1],
        document_prefix=document_prefix,
        query_prefix=query_prefix,
        chunk_characters=min(info.context_tokens or LONGEST_WINDOW, LONGEST_WINDOW) * CHARACTERS_PER_TOKEN,
        baseline=baseline_of(matrix),
    )


def baseline_of(unrelated: Matrix) -> float:
    cosines = (unrelated @ unrelated.T)[np.triu_indices(len(unrelated), k=1)]
    return round(min(float(np.median(cosines)), 0.95), 3)


def _blend(chunks: Sequence[str], found: Sequence[Vector | None]) -> Vector | None:
    """The mean of the chunks' vectors, weighted by length."""
    weighted = [vector * len(chunk) for chunk, vector in zip(chunks, found, strict=True) if vector is not None]
    return vectors.unit(np.sum(weighted, axis=0)) if weighted else None
