"""What the checker and the finder share: the layers of a small text encoder, which runs in this process.

Their makers publish only the weights. These few lines of NumPy run them, and so spare everyone PyTorch.
"""

import json
from collections.abc import Callable, Hashable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from stillhouse.backends.fetched import fetch_command
from stillhouse.errors import ModelUnavailable

WEIGHTS_FILE = "model.safetensors"
FILES = (WEIGHTS_FILE, "tokenizer.json", "config.json")
MOST_TOKENS = 512

Matrix = NDArray[np.float32]


class Encoder:
    family: str
    """What the names of its weights begin with."""

    def __init__(self, folder: Path) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.truncation = Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._config = json.loads((folder / "config.json").read_text())
        self._heads: int = self._config["num_attention_heads"]
        self._layers = [f"{self.family}.encoder.layer.{number}" for number in range(self._config["num_hidden_layers"])]
        stored = safe_open(folder / WEIGHTS_FILE, "numpy")
        words = f"{self.family}.embeddings.word_embeddings.weight"
        self._words = stored.get_slice(words)  # Half of the file or more, of which a text needs a few rows.
        self._weights = {name: stored.get_tensor(name).astype(np.float32) for name in {*stored.keys()} - {words}}

    def _embedded(self, tokens: list[int]) -> Matrix:
        return np.concatenate([self._words[token : token + 1] for token in tokens], dtype=np.float32)

    def _encoded(self, states: Matrix, scored: Callable[[str, Matrix, Matrix], Matrix]) -> Matrix:
        """`scored` says how much each token attends to each other, from a layer's name, queries and keys."""
        states = self._normal(f"{self.family}.embeddings.LayerNorm", states)
        for layer in self._layers:
            query, key, value = (self._by_head(self._projection(layer, it), states) for it in ("query", "key", "value"))
            attended = (softmax(scored(layer, query, key)) @ value).swapaxes(0, 1).reshape(states.shape)
            states = self._added(f"{layer}.attention.output", attended, states)
            states = self._added(f"{layer}.output", gelu(self._dense(f"{layer}.intermediate.dense", states)), states)
        return states

    def _projection(self, layer: str, part: str) -> str:
        return f"{layer}.attention.self.{part}"

    def _by_head(self, name: str, states: Matrix) -> Matrix:
        return self._dense(name, states).reshape(len(states), self._heads, -1).swapaxes(0, 1)

    def _added(self, name: str, change: Matrix, states: Matrix) -> Matrix:
        return self._normal(f"{name}.LayerNorm", self._dense(f"{name}.dense", change) + states)

    def _dense(self, name: str, states: Matrix) -> Matrix:
        return np.asarray(states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _normal(self, name: str, states: Matrix) -> Matrix:
        spread = np.sqrt(states.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        standard = (states - states.mean(-1, keepdims=True)) / spread
        return np.asarray(standard * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"])


def gelu(values: Matrix) -> Matrix:
    return np.asarray(values / 2 * (1 + np.tanh(values * (0.7978846 + 0.03567741 * values * values))))


def softmax(scores: Matrix) -> Matrix:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


Kind = TypeVar("Kind", bound=Encoder)


def loaded(kind: type[Kind], folder: Path) -> Kind:
    """Once in a process."""
    return cast(Kind, _loaded(cast(Hashable, kind), folder))


@cache
def _loaded(kind: type[Encoder], folder: Path) -> Encoder:
    name = kind.__name__.lower()
    lacking = [file for file in FILES if not (folder / file).is_file()]
    if lacking:
        raise ModelUnavailable(f"{folder} lacks {' and '.join(lacking)}. `{fetch_command()}` gets the {name}.")
    try:
        return kind(folder)
    except Exception as error:  # The libraries' errors share no base class.
        raise ModelUnavailable(f"{folder} holds no usable {name}. Run `{fetch_command()}` again.") from error
