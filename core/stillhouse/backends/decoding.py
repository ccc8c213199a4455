"""What every backend does about the ways in which servers' grammars, and models, go wrong."""

import re

from pydantic import JsonValue

from stillhouse.llm.budget import estimate_tokens
from stillhouse.llm.protocol import ChatReply, ChatRequest

LENGTH_KEYWORDS = ("minLength", "maxLength")
LONGEST_LOOP = 300
LOOP_ROUNDS = 5
LOOP_CHARACTERS = 400
GIVEN_UP_ROUNDS = 24  # Deeper than any indentation, and short of the 30 repeats at which Ollama gives up.

# A JSON string holds no raw newline or tab, but may hold the spaces of a table or of code.
_BLANK_RUN = re.compile(r"(?:\n[ \t]*){8}|\t{16}| {128}")
_HOLD_NAMES = ("properties", "patternProperties", "dependentSchemas", "dependentRequired", "$defs", "definitions")
_HOLD_DATA = ("const", "default", "enum", "examples")


def without_lengths(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """With either keyword, xgrammar forbids a newline, a quotation mark and a backslash. Code checks the length."""
    return {key: _under(key, value) for key, value in schema.items() if key not in LENGTH_KEYWORDS}


def runs_away(text: str, request: ChatRequest) -> bool:
    """Into blank space or a loop. We cut the stream ourselves, since not every server honours `stop`."""
    return bool(_BLANK_RUN.search(text, len(text.rstrip()))) or _loops(text, request, LOOP_ROUNDS, LOOP_CHARACTERS)


def is_given_up(text: str, request: ChatRequest) -> bool:
    """Whether the reply itself explains why its stream has no end."""
    return runs_away(text, request) or _loops(text, request, GIVEN_UP_ROUNDS, 0)


def settled(reply: ChatReply, request: ChatRequest) -> ChatReply:
    """More tokens would not help a reply that ran out in blank space. As a whole one, it is used or repaired."""
    if reply.complete:
        return reply
    if not reply.reply_tokens:  # The server counts them at the end, which a cut stream lacks.
        read = sum(estimate_tokens(message.content) for message in request.messages)
        reply = reply.model_copy(update={"prompt_tokens": read, "reply_tokens": estimate_tokens(reply.content)})
    written = reply.content.rstrip()
    blank = reply.content[len(written) :]
    if len(blank) < GIVEN_UP_ROUNDS and not _BLANK_RUN.search(blank):
        return reply
    empty = "" if request.reply_schema is None else "{"  # An empty record would get no repair.
    return reply.model_copy(update={"content": written or empty, "complete": True})


def _loops(text: str, request: ChatRequest, rounds: int, characters: int) -> bool:
    for length in range(1, LONGEST_LOOP):
        span = max(length * rounds, characters)
        tail = text[-span:]
        if len(tail) == span and tail[length:] == tail[:-length]:
            return request.reply_schema is None or '"' not in tail  # A list may well have like items.
    return False


def _under(keyword: str, value: JsonValue) -> JsonValue:
    if keyword in _HOLD_DATA:
        return value
    if keyword in _HOLD_NAMES and isinstance(value, dict):
        return {name: _stripped(schema) for name, schema in value.items()}
    return _stripped(value)


def _stripped(value: JsonValue) -> JsonValue:
    if isinstance(value, list):
        return [_stripped(item) for item in value]
    return without_lengths(value) if isinstance(value, dict) else value
