"""Tells the owner's own words from whatever else a chat client has put into their message."""

from collections.abc import Iterator
from typing import NamedTuple

from stillhouse.text.clean import visible

MOST_TYPED_CHARACTERS = 1500
EDGE_CHARACTERS = 300
NO_WORDS = "…"

_TAGS = ("context", "attached_files", "source", "documents", "document", "attachment", "file", "user_query")
_WRAPPINGS = (*((f"<{tag}{end}", f"</{tag}>") for tag in _TAGS for end in "> "), ("```", "```"))
# How Open WebUI's own requests begin.
_TASK = "### Task:"
_CHORES = (
    _TASK,
    "Available Tools:",
    "Your task is to reflect the speaker",
    "You have been provided with a set of resp",
)


class Unwrapped(NamedTuple):
    text: str
    enclosed: list[str]
    is_owners: bool
    """Whether `text` seems to be typed, and so may be learned."""


def is_a_chore(text: str) -> bool:
    """Whether the client asks for itself, as for a title. One for a title may quote a message with a document."""
    opening, has_document, _ = text.lstrip().partition("<context>")
    return opening.startswith(_CHORES) and ("<chat_history>" in opening or not has_document)


def typed_in(message: str) -> str:
    """For finding a command. One that opens the message has all of it, such as the code in a better answer."""
    if message.lstrip().startswith("/"):
        return message
    found = unwrapped(message)
    return found.text if found.is_owners and not is_a_chore(message) else ""


def unwrapped(message: str) -> Unwrapped:
    text = visible(message).strip()
    if text.startswith(_TASK) and "<context>" in text:
        text = text[text.index("<context>") :]
    enclosed = []
    while spans := list(_wrapped(text)):
        start, end = min(spans)
        enclosed.append(text[start:end])
        text = f"{text[:start].rstrip()}\n{text[end:].lstrip()}".strip()
    if len(text) <= MOST_TYPED_CHARACTERS:
        return Unwrapped(text or (NO_WORDS if enclosed else ""), enclosed, is_owners=bool(text))
    # A question stands before what was pasted or after it, and there is no telling which.
    first, last = text.partition("\n")[0][:EDGE_CHARACTERS], text.rpartition("\n")[2][-EDGE_CHARACTERS:]
    return Unwrapped(f"{first}\n{NO_WORDS}\n{last}", [*enclosed, text], is_owners=False)


def _wrapped(text: str) -> Iterator[tuple[int, int]]:
    """From the first opening to the last close, so that a document cannot end its own wrapping."""
    for opening, close in _WRAPPINGS:
        start, end = text.find(opening), text.rfind(close)
        if start >= 0 and end >= start + len(opening):
            yield start, end + len(close)
