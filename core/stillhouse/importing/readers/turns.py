"""What the readers of assistants' chats share."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeVar

from pydantic import BeforeValidator

from stillhouse.importing.fields import Text
from stillhouse.store.records import Record

MOST_TAGS = 50

Node = TypeVar("Node")

_INJECTED = re.compile(
    r"<((?:system|command|local-command|bash|task|user-prompt)-[a-z-]{1,30}|ide_[a-z_]{1,30}|environment_context"
    r"|user_instructions|user_shell_command|turn_aborted|subagent_notification|skill|image|INSTRUCTIONS)"
    r"(?: [^<>]{0,500})?>"
)
_WHOLLY_TAGGED = re.compile(r"\s*<([a-z]+[-_][\w-]{1,60})(?: [^<>]{0,500})?>.*</\1>\s*", re.DOTALL)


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
    if _WHOLLY_TAGGED.fullmatch(text) and not _INJECTED.match(text.lstrip()):
        return ""
    kept = []
    position = 0
    openings = Counter(_INJECTED.findall(text))
    closings = {name: text.count(f"</{name}>") for name in list(openings)[:MOST_TAGS]}
    while opening := _INJECTED.search(text, position):
        kept.append(text[position : opening.start()])
        closing = f"</{opening[1]}>"
        # What was injected may itself quote the closing tag.
        find = text.rfind if closings.get(opening[1], 0) > openings[opening[1]] else text.find
        end = find(closing, opening.end())
        if end < 0:
            return "".join(kept) + ("" if opening.start() == position else text[opening.start() :])
        position = end + len(closing)
    return "".join(kept) + text[position:]
