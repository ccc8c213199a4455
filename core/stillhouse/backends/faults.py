"""Whose fault a failed call is. It is the server's, unless it is known to be the input's."""

import re

from stillhouse.errors import CallFailed, ModelUnavailable, StillhouseError, TooLong

# A runner that the system kills for its memory leaves no word of why.
_OUT_OF_MEMORY = re.compile(
    r"process has terminated|runner has unexpectedly stopped|(out of|system|insufficient) memory"
    r"|(failed|unable) to allocate|model requires .* available",
    re.IGNORECASE,
)
_OVERFLOW = re.compile(r"context (length|size|window)|too (long|large)|exceeds? .*context", re.IGNORECASE)
_OF_THIS_INPUT = re.compile(r"\bNaN\b|repeat limit|invalid UTF-8|failed to parse input", re.IGNORECASE)
_REFUSES_ANY_CALL = (401, 403, 404, 429)


class ServerUnfit(ModelUnavailable):
    """The server answers, but cannot run the model as any call needs it."""


def failure_of(server: str, status: int, said: str) -> StillhouseError:
    """A failure in mid-stream comes under the status 200."""
    reason = f"HTTP {status}: {said}"
    if _OUT_OF_MEMORY.search(said):
        return ServerUnfit(
            f"{server} could not keep the model running, most likely for lack of memory ({reason}). "
            "Choose a smaller model, lower model.context_tokens, or free some memory."
        )
    if _OVERFLOW.search(said):
        return TooLong(f"The input is too long for {server} ({reason}). Match model.context_tokens to its window.")
    if _OF_THIS_INPUT.search(said) or (400 <= status < 500 and status not in _REFUSES_ANY_CALL):
        return CallFailed(f"{server} failed ({reason}). Check its log.")
    return ServerUnfit(f"{server} cannot serve this ({reason}). Check its log.")


def broken_off(server: str) -> ServerUnfit:
    return ServerUnfit(f"{server} broke off in mid-answer. Check its log, and ask again.")
