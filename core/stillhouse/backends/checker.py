"""An entailment model, which says whether a text bears a sentence out. It runs in this process.

Its makers publish only its weights. These few lines of NumPy run them, and so spare everyone PyTorch.
"""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stillhouse.backends.fetched import CHECKER, MULTILINGUAL_CHECKER, fetched_models
from stillhouse.errors import ModelUnavailable
from stillhouse.text.languages import is_english

WEIGHTS_FILE = "model.safetensors"
FILES = (WEIGHTS_FILE, "tokenizer.json", "config.json")
MOST_TOKENS = 512

_WORDS = "deberta.embeddings.word_embeddings.weight"

Matrix = NDArray[np.float32]


class Verdict(NamedTuple):
    follows: float
    contradicts: float


class Checker:
    """Any DeBERTa-v3 that was trained for natural-language inference."""

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        config = json.loads((folder / "config.json").read_text())
        self._heads: int = config["num_attention_heads"]
        self._buckets: int = config["position_buckets"]
        self._labels = [config["label2id"][name] for name in ("entailment", "contradiction")]
        self._layers = [f"deberta.encoder.layer.{number}" for number in range(config["num_hidden_layers"])]
        stored = safe_open(folder / WEIGHTS_FILE, "numpy")
        self._words = stored.get_slice(_WORDS)  # Half of the file or more, of which a text needs a few rows.
        self._weights = {name: stored.get_tensor(name).astype(np.float32) for name in {*stored.keys()} - {_WORDS}}
        distances = self._normal("deberta.encoder.LayerNorm", self._weights["deberta.encoder.rel_embeddings.weight"])
        self._distances = {
            name: self._by_head(name, distances)
            for name in (f"{layer}.attention.self.{part}_proj" for layer in self._layers for part in ("query", "key"))
        }

    def verdict(self, text: str, sentence: str) -> Verdict:
        tokens = self._tokenizer.encode((text, sentence)).ids
        states = np.concatenate([self._words[token : token + 1] for token in tokens], dtype=np.float32)
        states = self._normal("deberta.embeddings.LayerNorm", states)
        buckets = self._buckets_between(len(tokens))
        for layer in self._layers:
            attended = self._attended(f"{layer}.attention.self", states, buckets)
            states = self._added(f"{layer}.attention.output", attended, states)
            states = self._added(f"{layer}.output", _gelu(self._dense(f"{layer}.intermediate.dense", states)), states)
        odds = _softmax(self._dense("classifier", _gelu(self._dense("pooler.dense", states[0]))))
        return Verdict(*(round(float(odds[label]), 4) for label in self._labels))

    def _buckets_between(self, count: int) -> NDArray[np.intp]:
        """Near tokens have one for each distance, and far ones share them on a logarithmic scale."""
        distance = np.arange(count)[:, None] - np.arange(count)
        exact = self._buckets // 2
        far = np.log(np.maximum(abs(distance), exact) / exact) / np.log((MOST_TOKENS - 1) / exact) * (exact - 1)
        bucket = np.sign(distance) * (np.minimum(abs(distance), exact) + np.ceil(far).astype(np.intp))
        return np.asarray(np.clip(bucket + self._buckets, 0, 2 * self._buckets - 1))

    def _attended(self, name: str, states: Matrix, buckets: NDArray[np.intp]) -> Matrix:
        """A token attends to another for what both say, and for what each says at that distance."""
        query, key, value = (self._by_head(f"{name}.{part}_proj", states) for part in ("query", "key", "value"))
        used = slice(buckets.min(), buckets.max() + 1)
        far_query, far_key = (self._distances[f"{name}.{part}_proj"][:, used] for part in ("query", "key"))
        rows = np.arange(len(states)) * far_key.shape[1]
        scores = query @ key.mT
        scores += (query @ far_key.mT).reshape(self._heads, -1).take(buckets - used.start + rows[:, None], axis=1)
        scores += (key @ far_query.mT).reshape(self._heads, -1).take(buckets - used.start + rows, axis=1)
        scores /= (3 * query.shape[-1]) ** 0.5
        return np.asarray((_softmax(scores) @ value).swapaxes(0, 1).reshape(states.shape))

    def _by_head(self, name: str, states: Matrix) -> Matrix:
        return self._dense(name, states).reshape(len(states), self._heads, -1).swapaxes(0, 1)

    def _added(self, name: str, change: Matrix, states: Matrix) -> Matrix:
        return self._normal(f"{name}.LayerNorm", self._dense(f"{name}.dense", change) + states)

    def _dense(self, name: str, states: Matrix) -> Matrix:
        return np.asarray(states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _normal(self, name: str, states: Matrix) -> Matrix:
        standard = (states - states.mean(-1, keepdims=True)) / np.sqrt(states.var(-1, keepdims=True) + 1e-7)
        return np.asarray(standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])


def _gelu(values: Matrix) -> Matrix:
    return np.asarray(values / 2 * (1 + np.tanh(values * (0.7978846 + 0.03567741 * values * values))))


def _softmax(scores: Matrix) -> Matrix:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def has_a_checker(*names: str) -> bool:
    """Any of these, or any at all."""
    return any((fetched_models() / name / WEIGHTS_FILE).is_file() for name in names or (CHECKER, MULTILINGUAL_CHECKER))


def verdict_on(text: str, sentence: str) -> Verdict | None:
    """None if no checker is there that knows their language. The English one would vouch for what it cannot read."""
    for name in [*[CHECKER] * (is_english(text) and is_english(sentence)), MULTILINGUAL_CHECKER]:
        with suppress(ModelUnavailable):  # `doctor` says why.
            return checker_in(fetched_models() / name).verdict(text, sentence)
    return None


@cache
def checker_in(folder: Path) -> Checker:
    """Loaded once in a process."""
    lacking = [name for name in FILES if not (folder / name).is_file()]
    if lacking:
        raise ModelUnavailable(f"{folder} lacks {' and '.join(lacking)}. `stillhouse fetch` gets the checker.")
    try:
        checker = Checker(folder)
        checker.verdict("probe", "probe")
    except Exception as error:  # The libraries' errors share no base class.
        raise ModelUnavailable(f"{folder} holds no usable entailment model. Run `stillhouse fetch` again.") from error
    return checker
