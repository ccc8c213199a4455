"""Counts tokens as the reference model does. Reading and writing them is what a night's time goes to."""

import json
from itertools import takewhile
from operator import eq

from tokenizers import Tokenizer

from deploy import small_models

TEXT_FIELDS = ("content", "internal_note", "title", "original_post", "their_comment")


class TokenCounter:
    def __init__(self):
        self._tokenizer = Tokenizer.from_file(str(small_models.tokenizer_file(small_models.REFERENCE))).compile()

    def in_texts(self, texts):
        return sum(len(self._encode(text)) for text in texts)

    def read_in(self, conversations, *, is_cached=True):
        """A server does not read again what a request has in common with the one before it."""
        total = 0
        last = []
        for messages in conversations:
            turns = "".join(f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in messages)
            tokens = self._encode(f"{turns}<|im_start|>assistant\n<think>\n\n</think>\n")
            total += len(tokens) - sum(takewhile(bool, map(eq, last, tokens)))
            last = tokens if is_cached else []
        return total

    def _encode(self, text):
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def texts_in(path):
    """The day's own text, in a file of contemplative-agent's episodes."""
    records = [json.loads(line) for line in path.read_text().splitlines()]
    activities = [record["data"] for record in records if record["type"] == "activity"]
    return [data[field] for data in activities for field in TEXT_FIELDS if data.get(field)]
