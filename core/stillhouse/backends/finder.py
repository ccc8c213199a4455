"""A reading model, which points to the words of a text that answer a question, or finds that none do."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stillhouse.backends.encoder import Encoder, loaded
from stillhouse.backends.fetched import FINDER, fetched_models
from stillhouse.errors import ModelUnavailable
from stillhouse.text.languages import is_english

LONGEST_ANSWER = 30
"""In tokens."""
FIRST_POSITION = 2
SURELY_ANSWERS = 8
"""A lead."""


class Found(NamedTuple):
    words: str
    lead: float
    """The log of how much likelier they are than no answer at all."""


Find = Callable[[str, str], Found | None]
"""Of a question and a text."""


class Finder(Encoder):
    """Any RoBERTa that was trained on questions with and without an answer."""

    family = "roberta"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.find("probe", "probe")

    def find(self, question: str, text: str) -> Found:
        tokens = self._tokenizer.encode((question, text)).ids
        places = self._weights["roberta.embeddings.position_embeddings.weight"][FIRST_POSITION:][: len(tokens)]
        states = self._embedded(tokens) + places + self._weights["roberta.embeddings.token_type_embeddings.weight"]
        states = self._encoded(states, lambda _, query, key: query @ key.mT / query.shape[-1] ** 0.5)
        starts, ends = self._dense("qa_outputs", states).T
        first = tokens.index(self._config["eos_token_id"]) + 2
        spans = starts[first:-1, None] + ends[first:-1]
        spans[~np.tril(np.triu(np.ones_like(spans, bool)), LONGEST_ANSWER)] = -np.inf
        start, end = np.unravel_index(spans.argmax(), spans.shape)
        words = self._tokenizer.decode(tokens[first:][start : end + 1])
        return Found(words.strip(), round(float(spans.max() - starts[0] - ends[0]), 2))


def found_in(question: str, text: str) -> Found | None:
    """None if the finder is not there, or does not know their language."""
    if is_english(question) and is_english(text):
        with suppress(ModelUnavailable):  # `doctor` says why.
            return loaded(Finder, fetched_models() / FINDER).find(question, text)
    return None
