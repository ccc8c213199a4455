"""Tokens' probabilities, in the shape that Ollama and OpenAI's API share."""

import math
from collections.abc import Sequence

from stillhouse.llm.protocol import Token
from stillhouse.store.records import Record


class _Alternative(Record):
    token: str = ""
    logprob: float | None = None
    """Some servers write minus infinity as null."""


class Logprob(_Alternative):
    top_logprobs: list[_Alternative] | None = None


def as_tokens(logprobs: Sequence[Logprob] | None) -> tuple[Token, ...]:
    return tuple(Token(text=item.token, logprobs=_by_text(_candidates(item))) for item in logprobs or ())


def _candidates(item: Logprob) -> list[_Alternative]:
    """Blank space that might begin a stop sequence is held back, and joins the next token. That is still one pick."""
    top = item.top_logprobs or []
    is_listed = any(other.token.lstrip() == item.token.lstrip() and other.logprob == item.logprob for other in top)
    return top if is_listed else [*top, item]


def _by_text(alternatives: Sequence[_Alternative]) -> dict[str, float]:
    return {
        item.token: round(item.logprob, 3)
        for item in alternatives
        if item.logprob is not None and math.isfinite(item.logprob)
    }
