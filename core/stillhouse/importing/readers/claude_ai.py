"""Claude.ai's `conversations.json`."""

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
from stillhouse.importing.readers.turns import Blocks, chain, texts_in
from stillhouse.store.records import Record


class _Message(Record):
    uuid: Text = ""
    parent_message_uuid: str | None = None
    sender: Text
    text: Text = ""
    content: Blocks = []
    created_at: WrittenTime = None

    @property
    def speech(self) -> str:
        """Its own `text` may hold thinking, so that counts only where there are no blocks."""
        return "\n".join(texts_in(self.content)) if self.content else self.text


class _Account(Record):
    uuid: Text = ""


class _Chat(Record):
    chat_messages: list[_Message]
    created_at: WrittenTime = None
    account: _Account | None = None

    @property
    def kept(self) -> list[_Message]:
        """Where messages name their parents, an edit has left abandoned ones behind."""
        messages = self.chat_messages
        by_id = {message.uuid: message for message in messages}
        is_a_tree = len(messages) > 1 and all(message.parent_message_uuid for message in messages[1:])
        branch = chain(by_id, messages[-1].uuid, lambda message: message.parent_message_uuid) if is_a_tree else []
        return branch if len(branch) > 1 else messages


def _read(file: File) -> Iterator[Item]:
    accounts = {chat.account.uuid for chat in records(file, _Chat) if isinstance(chat, _Chat) and chat.account}
    for chat in records(file, _Chat):
        if isinstance(chat, Unreadable):
            yield chat
            continue
        said = (message for message in chat.kept if message.sender in ("human", "assistant"))
        turns = [
            Turn(is_human=it.sender == "human", text=it.speech, at=it.created_at or chat.created_at) for it in said
        ]
        account = (chat.account.uuid if chat.account else "") or "unknown"
        yield Conversation(source="Claude.ai", turns=turns, account=account if len(accounts) > 1 else "")


READER = Reader(
    "Claude.ai",
    (".json",),
    has_keys("chat_messages"),
    _read,
    brings=named_like(r"(users|projects|memories)\.json|projects/.*"),
)
