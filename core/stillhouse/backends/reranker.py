"""A cross-encoder, which reads a query together with each of a few dozen texts. It runs in this process."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path

import numpy as np

from stillhouse.backends.fetched import fetch_command
from stillhouse.errors import ModelUnavailable

MODEL_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MOST_TOKENS = 256
MOST_THREADS = 8
MOST_QUERY_CHARACTERS = 600


class Reranker:
    def __init__(self, folder: Path) -> None:
        # Otherwise onnxruntime reports to its maker. It reads this as it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        tokenizer.truncation = Truncation(MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its threads would wait in a loop, on cores that the chat model needs.
        self._session = onnxruntime.InferenceSession(folder / MODEL_FILE, options, ["CPUExecutionProvider"])

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """Logits, from about -11 for an unrelated text to 11 for one that answers the query."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as threads:
            return list(threads.map(partial(self._score, query[-MOST_QUERY_CHARACTERS:]), texts))

    def _score(self, query: str, text: str) -> float:
        """One at a time, so that no time goes on padding."""
        pair = self._tokenizer.encode((query, text))
        rows = {"input_ids": pair.ids, "attention_mask": pair.attention_mask, "token_type_ids": pair.type_ids}
        [logits] = self._session.run(None, {name: np.array([row], np.int64) for name, row in rows.items()})
        return float(logits[0, 0])


@cache
def reranker_in(folder: Path) -> Reranker:
    """Loaded once in a process."""
    if not all((folder / name).is_file() for name in (MODEL_FILE, TOKENIZER_FILE)):
        raise ModelUnavailable(f"{folder} lacks {MODEL_FILE} or {TOKENIZER_FILE}. `{fetch_command()}` gets both.")
    try:
        reranker = Reranker(folder)
        reranker.scores("probe", ["probe"])
    except ImportError as error:
        raise ModelUnavailable("The reranker needs onnxruntime, which is not installed.") from error
    except Exception as error:  # The two libraries' errors share no base class.
        raise ModelUnavailable(f"{folder} holds no usable cross-encoder. Run `{fetch_command()}` again.") from error
    return reranker
