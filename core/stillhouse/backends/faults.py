"""Failures that say nothing about the request which met them."""

import re

from stillhouse.errors import ModelUnavailable

# A runner that the system kills for its memory leaves no word of why.
OUT_OF_MEMORY = re.compile(
    r"process has terminated|runner has unexpectedly stopped|(out of|system|insufficient) memory"
    r"|(failed|unable) to allocate",
    re.IGNORECASE,
)


class ServerUnfit(ModelUnavailable):
    """The server answers, but cannot run the model as any call needs it."""


def out_of_memory(server: str, reason: str) -> ServerUnfit:
    return ServerUnfit(
        f"{server} could not keep the model running, most likely for lack of memory ({reason}). "
        "Choose a smaller model, lower model.context_tokens, or free some memory."
    )
