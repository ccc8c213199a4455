"""What every backend does about the ways in which servers' grammars go wrong."""

from pydantic import JsonValue

from stillhouse.llm.protocol import ChatReply, ChatRequest

LENGTH_KEYWORDS = ("minLength", "maxLength")
BLANK_RUNS = ("\n" * 8, "\n  " * 8, "\t" * 16, " " * 128)
"""Stop sequences. A JSON string holds no raw newline or tab, but may hold the spaces of a table or of code."""
BLANK_TAIL = 24  # Deeper than any indentation, and short of the 30 repeats at which Ollama gives up.

_HOLD_NAMES = ("properties", "patternProperties", "dependentSchemas", "dependentRequired", "$defs", "definitions")
_HOLD_DATA = ("const", "default", "enum", "examples")


def without_lengths(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """With either keyword, xgrammar forbids a newline, a quotation mark and a backslash. Code checks the length."""
    return {key: _under(key, value) for key, value in schema.items() if key not in LENGTH_KEYWORDS}


def ended_if_blank(reply: ChatReply, request: ChatRequest) -> ChatReply:
    """More tokens would not help a reply that ran out in blank space. As a whole one, it is used or repaired."""
    written = reply.content.rstrip()
    if reply.complete or len(reply.content) - len(written) < BLANK_TAIL:
        return reply
    empty = "" if request.reply_schema is None else "{"  # An empty record would get no repair.
    return reply.model_copy(update={"content": written or empty, "complete": True})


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
