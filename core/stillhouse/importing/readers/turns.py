"""What the readers of assistants' chats share."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeVar

from pydantic import BeforeValidator

from stillhouse.importing.fields import Text
from stillhouse.store.records import Record

Node = TypeVar("Node")

_INJECTED = re.compile(r"<([a-z]+[-_][\w-]{1,60}|INSTRUCTIONS)(?: [^<>]{0,500})?>")


class Block(Record):
    type: Text = ""
    text: Text = ""


def _as_blocks(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


Blocks = Annotated[list[Block], BeforeValidator(_as_blocks)]


def texts_in(blocks: Iterable[Block]) -> list[str]:
    """Without thinking, calls and their results."""
    return [block.text for block in blocks if block.type in ("text", "input_text", "output_text")]


def chain(nodes: Mapping[str, Node], last: str | None, parent_of: Callable[[Node], str | None]) -> list[Node]:
    """From the root down to the last. The other branches were abandoned."""
    found: dict[str, Node] = {}
    while last is not None and last in nodes and last not in found:
        found[last] = nodes[last]
        last = parent_of(nodes[last])
    return list(reversed(found.values()))


def typed(text: str) -> str:
    """Without what a coding agent has put into the human's turn, in tags such as <system-reminder>."""
    last_closings = {closing[0]: closing.start() for closing in re.finditer(r"</[\w-]{1,80}>", text)}
    kept = []
    position = 0
    while opening := _INJECTED.search(text, position):
        closing = f"</{opening[1]}>"
        if last_closings.get(closing, -1) < opening.end():  # A placeholder that someone typed, such as <file_name>.
            kept.append(text[position : opening.end()])
            position = opening.end()
        else:
            kept.append(text[position : opening.start()])
            position = text.index(closing, opening.end()) + len(closing)
    return "".join(kept) + text[position:]
