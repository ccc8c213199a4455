"""ChatGPT's `conversations.json`, whole or in numbered parts."""

import re
from collections.abc import Iterator

from stillhouse.importing.fields import Text, WrittenTime
from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import (
    Conversation,
    Item,
    Reader,
    Turn,
    has_keys,
    named_like,
    records,
)
from stillhouse.importing.readers.turns import chain
from stillhouse.store.records import Record


class _Author(Record):
    role: Text = ""


class _Content(Record):
    content_type: Text = ""
    parts: list[object] | None = None


class _Message(Record):
    author: _Author
    create_time: WrittenTime = None
    content: _Content | None = None
    recipient: Text = "all"
    metadata: dict[str, object] | None = None

    @property
    def speech(self) -> str:
        """Empty for a tool's call or result, thinking, and custom instructions."""
        is_hidden = (self.metadata or {}).get("is_visually_hidden_from_conversation")
        is_said = self.author.role in ("user", "assistant") and self.recipient in ("all", "") and not is_hidden
        if not (is_said and self.content and self.content.content_type in ("text", "multimodal_text")):
            return ""
        return "\n".join(part for part in self.content.parts or () if isinstance(part, str))


class _Node(Record):
    parent: str | None = None
    message: _Message | None = None


class _Chat(Record):
    mapping: dict[str, _Node]
    current_node: str | None = None
    create_time: WrittenTime = None


def _recognises(file: File) -> bool:
    return has_keys("parent|current_node")(file) and bool(re.search(r'(?<!\\)"mapping"\s*:\s*\{', file.start))


def _read(file: File) -> Iterator[Item]:
    for chat in records(file, _Chat):
        if isinstance(chat, Unreadable):
            yield chat
            continue
        last = chat.current_node if chat.current_node in chat.mapping else next(reversed(chat.mapping), None)
        # Never by time: an answer is often stamped before its question.
        said = [node.message for node in chain(chat.mapping, last, lambda node: node.parent) if node.message]
        turns = [
            Turn(is_human=it.author.role == "user", text=it.speech, at=it.create_time or chat.create_time)
            for it in said
        ]
        yield Conversation(source="ChatGPT", turns=turns)


READER = Reader(
    "ChatGPT",
    (".json",),
    _recognises,
    _read,
    brings=named_like(
        r"chat\.html|(user|user_settings|message_feedback|model_comparisons|\w*_conversations|export_manifest)\.json"
        r"|file[-_][A-Za-z0-9]{16,}.*|(dalle-generations|user-\w+|[0-9a-f-]{36})/.*"
    ),
)
