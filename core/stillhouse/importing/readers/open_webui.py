"""Open WebUI's chats, bare or in rows."""

import re
from collections.abc import Iterator

from pydantic import Field

from stillhouse.importing.fields import Text, WrittenTime
from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import (
    Conversation,
    Item,
    Reader,
    Turn,
    has_keys,
    records,
)
from stillhouse.importing.readers.turns import Blocks, chain, texts_in
from stillhouse.store.records import Record

_MACHINERY = re.compile(r'<details[^<>]{0,200}type="(?:reasoning|tool_calls|code_interpreter)"|<think>')


class _Message(Record):
    parent: str | None = Field(None, alias="parentId")
    role: Text = ""
    content: Blocks = []
    timestamp: WrittenTime = None


class _History(Record):
    messages: dict[str, _Message] = {}
    current: str | None = Field(None, alias="currentId")


class _Chat(Record):
    history: _History = _History()
    messages: list[_Message] = []
    timestamp: WrittenTime = None


class _Row(_Chat):
    chat: _Chat | None = None
    user_id: Text = ""


def _read(file: File) -> Iterator[Item]:
    accounts = {row.user_id for row in records(file, _Row) if isinstance(row, _Row)} - {""}
    for row in records(file, _Row):
        if isinstance(row, Unreadable):
            yield row
            continue
        chat = row.chat or row
        kept = chain(chat.history.messages, chat.history.current, lambda message: message.parent) or chat.messages
        said = (message for message in kept if message.role in ("user", "assistant"))
        turns = [Turn(is_human=it.role == "user", text=_speech(it), at=it.timestamp or chat.timestamp) for it in said]
        yield Conversation(
            source="Open WebUI", turns=turns, account=(row.user_id or "unknown") if len(accounts) > 1 else ""
        )


def _speech(message: _Message) -> str:
    before, *hidden = _MACHINERY.split("\n".join(texts_in(message.content)))
    return before + "".join("".join(re.split("</details>|</think>", part, maxsplit=1)[1:]) for part in hidden)


READER = Reader("Open WebUI", (".json",), has_keys("history", "currentId|childrenIds"), _read)
