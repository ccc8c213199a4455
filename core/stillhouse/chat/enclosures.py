"""Tells the owner's own words from whatever else a chat client has put into their message."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stillhouse.text.clean import visible

MOST_TYPED_CHARACTERS = 1500
EDGE_CHARACTERS = 300
NO_WORDS = "…"

_TAGS = ("context", "attached_files", "source", "documents", "document", "attachment", "file", "user_query")
_CODE = re.compile(r"^ {0,3}(`{3,}+)[^`\n]*\n.*?(?:^ {0,3}\1`*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)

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
    is_owners: bool
    """Whether `text` seems to be typed, and so may be learned."""


def is_a_chore(text: str) -> bool:
    """Whether the client asks for itself, as for a title. One for a title may quote a message with a document."""
    opening, has_document, _ = text.lstrip().partition("<context>")
    return opening.startswith(_CHORES) and ("<chat_history>" in opening or not has_document)


def is_for_a_chore(system_prompt: str) -> bool:
    return bool(_CHOOSING_TOOLS.match(system_prompt))


def typed_in(message: str) -> str:
    """For finding a command. It keeps its code, which a better answer may well hold."""
    return "" if is_a_chore(message) else _without_documents(message)[0]


def unwrapped(message: str) -> Unwrapped:
    text, enclosed = _without_documents(message)
    enclosed += (block[0] for block in _CODE.finditer(text))
    text = _CODE.sub("", text).strip()
    if len(text) <= MOST_TYPED_CHARACTERS:
        return Unwrapped(text or (NO_WORDS if enclosed else ""), enclosed, is_owners=bool(text))
    # A question stands before what was pasted or after it, and there is no telling which.
    first, last = text.partition("\n")[0][:EDGE_CHARACTERS], text.rpartition("\n")[2][-EDGE_CHARACTERS:]
    return Unwrapped(f"{first}\n{NO_WORDS}\n{last}", [*enclosed, text], is_owners=False)


def _without_documents(message: str) -> tuple[str, list[str]]:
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
    return "\n".join(filter(None, map(str.strip, own))), enclosed


def _wrapped(text: str) -> Iterator[tuple[int, int]]:
    """From the first opening to the last close, so that a document cannot end its own wrapping."""
    for tag in _TAGS:
        opening, end = re.search(f"<{tag}[> ]", text), text.rfind(f"</{tag}>")
        if opening and end >= opening.end():
            yield opening.start(), end + len(f"</{tag}>")
