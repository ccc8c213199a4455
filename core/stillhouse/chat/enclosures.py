"""Takes the owner's message out of what a chat client has wrapped it in: its templates, and attached documents."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stillhouse.text.clean import visible

NO_WORDS = "…"

_TAGS = ("context", "attached_files", "source", "documents", "document", "attachment", "file", "user_query")

# How Open WebUI's own prompts begin.
_TASK = "### Task:"
_CHORES = (
    _TASK,
    "Your task is to reflect the speaker",
    "You have been provided with a set of responses",
    "Review the completed conversation turn",
)
_CHOOSING_TOOLS = re.compile(r"Available Tools: .*\n\s*Your task is to choose")
_APPENDED = "#### Code Interpreter"


class Unwrapped(NamedTuple):
    text: str
    enclosed: list[str]


def is_a_chore(text: str) -> bool:
    """Whether the client asks for itself, as for a title. One for a title may quote a message with a document."""
    opening, has_document, _ = text.lstrip().partition("<context>")
    return opening.startswith(_CHORES) and ("<chat_history>" in opening or not has_document)


def is_for_a_chore(system_prompt: str) -> bool:
    return bool(_CHOOSING_TOOLS.match(system_prompt))


def unwrapped(message: str) -> Unwrapped:
    text = visible(message).strip()
    if text.startswith(_TASK) and "<context>" in text:
        text = text[text.index("<context>") :]
    own, enclosed = [], []
    position = 0
    for start, end in sorted(_wrapped(text)):
        if end > position:  # Spans may overlap, and none of either is the owner's.
            own.append(text[position:start])
            enclosed.append(text[max(start, position) : end])
            position = end
    own.append(text[position:].partition(_APPENDED)[0])
    return Unwrapped("\n".join(filter(None, map(str.strip, own))) or (NO_WORDS if enclosed else ""), enclosed)


def _wrapped(text: str) -> Iterator[tuple[int, int]]:
    """From the first opening to the last close, so that a document cannot end its own wrapping."""
    for tag in _TAGS:
        opening, end = re.search(f"<{tag}[> ]", text), text.rfind(f"</{tag}>")
        if opening and end >= opening.end():
            yield opening.start(), end + len(f"</{tag}>")
