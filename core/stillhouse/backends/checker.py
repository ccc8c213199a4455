"""An entailment model, which says whether a text bears a sentence out."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.backends.encoder import MOST_TOKENS, WEIGHTS_FILE, Encoder, Matrix, gelu, loaded, softmax
from stillhouse.backends.fetched import CHECKER, MULTILINGUAL_CHECKER, fetched_models
from stillhouse.errors import ModelUnavailable
from stillhouse.text.languages import is_english


class Verdict(NamedTuple):
    follows: float
    contradicts: float


class Checker(Encoder):
    """Any DeBERTa-v3 that was trained for natural-language inference."""

    family = "deberta"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._buckets: int = self._config["position_buckets"]
        self._labels = [self._config["label2id"][name] for name in ("entailment", "contradiction")]
        distances = self._normal("deberta.encoder.LayerNorm", self._weights["deberta.encoder.rel_embeddings.weight"])
        self._distances = {
            (layer, part): self._by_head(self._projection(layer, part), distances)
            for layer in self._layers
            for part in ("query", "key")
        }
        self.verdict("probe", "probe")

    def verdict(self, text: str, sentence: str) -> Verdict:
        tokens = self._tokenizer.encode((text, sentence)).ids
        states = self._encoded(self._embedded(tokens), partial(self._scored, self._buckets_between(len(tokens))))
        odds = softmax(self._dense("classifier", gelu(self._dense("pooler.dense", states[0]))))
        return Verdict(*(round(float(odds[label]), 4) for label in self._labels))

    def _projection(self, layer: str, part: str) -> str:
        return f"{layer}.attention.self.{part}_proj"

    def _buckets_between(self, count: int) -> NDArray[np.intp]:
        """Near tokens have one for each distance, and far ones share them on a logarithmic scale."""
        distance = np.arange(count)[:, None] - np.arange(count)
        exact = self._buckets // 2
        far = np.log(np.maximum(abs(distance), exact) / exact) / np.log((MOST_TOKENS - 1) / exact) * (exact - 1)
        bucket = np.sign(distance) * (np.minimum(abs(distance), exact) + np.ceil(far).astype(np.intp))
        return np.asarray(np.clip(bucket + self._buckets, 0, 2 * self._buckets - 1))

    def _scored(self, buckets: NDArray[np.intp], layer: str, query: Matrix, key: Matrix) -> Matrix:
        """A token attends to another for what both say, and for what each says at that distance."""
        used = slice(buckets.min(), buckets.max() + 1)
        far_query, far_key = (self._distances[layer, part][:, used] for part in ("query", "key"))
        rows = np.arange(len(buckets)) * far_key.shape[1]
        scores = query @ key.mT
        scores += (query @ far_key.mT).reshape(self._heads, -1).take(buckets - used.start + rows[:, None], axis=1)
        scores += (key @ far_query.mT).reshape(self._heads, -1).take(buckets - used.start + rows, axis=1)
        return np.asarray(scores / (3 * query.shape[-1]) ** 0.5)


def has_a_checker(*names: str) -> bool:
    """Any of these, or any at all."""
    return any((fetched_models() / name / WEIGHTS_FILE).is_file() for name in names or (CHECKER, MULTILINGUAL_CHECKER))


def verdict_on(text: str, sentence: str) -> Verdict | None:
    """None if no checker is there that knows their language. The English one would vouch for what it cannot read."""
    for name in [*[CHECKER] * (is_english(text) and is_english(sentence)), MULTILINGUAL_CHECKER]:
        with suppress(ModelUnavailable):  # `doctor` says why.
            return loaded(Checker, fetched_models() / name).verdict(text, sentence)
    return None
