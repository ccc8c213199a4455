"""JSON schemas for replies, and reading a reply that should match one."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, JsonValue, ValidationError

from stillhouse.errors import first_problem
from stillhouse.text.sentences import whole_sentences

Reply = TypeVar("Reply", bound=BaseModel)
Constraints = Mapping[str, Mapping[str, JsonValue]]
"""Schema keywords to add, by field name."""

NEAR_THE_LIMIT = 0.95

_OBJECT_START = re.compile(r'\{\s*"')
_THINKING = re.compile(r"\A(?!\s*[{`]).*?</think(?:ing)?>|\A\s*<think(?:ing)?>.*", re.DOTALL | re.IGNORECASE)
_TRACE_END = re.compile(r"</think(?:ing)?>\n", re.IGNORECASE)
_OPENED_TRACE = re.compile(r"\A\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.DOTALL | re.IGNORECASE)


class InvalidReply(ValueError):
    pass


def schema_of(reply_type: type[BaseModel], constraints: Constraints) -> dict[str, JsonValue]:
    """A flat schema, without references or prose.

    The constraints steer decoding but are not validated on return, so that the caller can drop the one item that
    breaks them and keep the rest.
    """
    root = reply_type.model_json_schema()

    def flatten(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = root["$defs"][node["$ref"].rpartition("/")[2]]
        flat = {key: value for key, value in node.items() if key not in ("$defs", "title", "description", "default")}
        if "items" in flat:
            flat["items"] = flatten(flat["items"])
        if "properties" in flat:
            fields = flat["properties"]
            flat["properties"] = {name: {**flatten(fields[name]), **constraints.get(name, {})} for name in fields}
            flat["required"] = list(fields)
        return flat

    return flatten(root)


def parse_reply(content: str, reply_type: type[Reply]) -> Reply:
    """Find the one valid object in a reply, whatever chatter, code fence or thinking trace surrounds it."""
    text = _without_thinking(content)
    found: list[Reply] = []
    problem = "it holds no JSON object"
    for start, end in _objects(text):
        try:
            found.append(reply_type.model_validate_json(text[start:end]))
        except ValidationError as error:
            problem = first_problem(error)
    if not found:
        raise InvalidReply(problem)
    if any(other != found[0] for other in found):
        raise InvalidReply("it holds several different answers")
    return found[0]


def without_trace(prose: str) -> str:
    """Also while the trace is still being written."""
    return _OPENED_TRACE.sub("", prose)


def without_unopened_trace(prose: str) -> str:
    """Some servers leave out the opening tag. A closing tag within a line is only part of what the text says."""
    return _TRACE_END.split(prose, maxsplit=1)[-1].lstrip()


def uncut(text: str, limit: int) -> str:
    """A string that reaches its limit, or passes it, is cut back to the whole sentences within it."""
    return whole_sentences(text, limit) if len(text) >= limit * NEAR_THE_LIMIT else text


def _without_thinking(content: str) -> str:
    trace = _THINKING.match(content)
    if not trace:
        return content
    # Some servers leave out a trace's opening tag. But a closing tag inside an object is only part of what it says.
    is_opened = content.lstrip().lower().startswith("<think")
    is_quoted = not is_opened and any(start < trace.end() < end for start, end in _objects(content))
    return content if is_quoted else content[trace.end() :]


def _objects(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while start := _OBJECT_START.search(text, position):
        try:
            _, position = json.JSONDecoder().raw_decode(text, start.start())
        except RecursionError:
            return
        except ValueError as error:
            position = max(start.end(), getattr(error, "pos", 0))
        else:
            yield start.start(), position
