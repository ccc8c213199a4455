"""Telegram's `result.json`, of one chat or a whole account. It is one object, with the messages within it."""

import re
from collections.abc import Iterator

from pydantic import Field

from stillhouse.errors import first_problem
from stillhouse.importing.fields import Text, WrittenTime
from stillhouse.importing.files import File
from stillhouse.importing.json_files import DAMAGED, first_lines, values_at
from stillhouse.importing.lines import BAD_BYTES, MAX_FILE_BYTES, Unreadable
from stillhouse.importing.readers.items import (
    Item,
    Message,
    Reader,
    Skipped,
    has_keys,
    named_like,
)
from stillhouse.store.records import Record
from stillhouse.text.times import written_time

_LISTS = ("messages.item", "chats.list.item.messages.item", "left_chats.list.item.messages.item")
_ITS_TYPES = re.compile(
    r'"date_unixtime"|"type"\s*:\s*"(service|personal_chat|bot_chat|saved_messages|\w{1,9}_\w{0,5}(group|channel))"'
)


class _Formatted(Record):
    type: Text = ""
    text: Text = ""


class _Message(Record):
    type: Text = "message"
    date: Text = ""
    date_unixtime: WrittenTime = None
    author: Text = Field("", alias="from")
    from_id: Text = ""
    forwarded_from: Text | None = None
    text: list[_Formatted | Text] | Text = ""

    def item(self) -> Item:
        parts = [self.text] if isinstance(self.text, str) else self.text
        text = "".join(it if isinstance(it, str) else "" if it.type == "blockquote" else it.text for it in parts)
        if self.type != "message":
            return Skipped(reason="a notice, or a bot's message")
        is_forwarded = "forwarded_from" in self.model_fields_set  # It is null for a hidden account.
        return Message(
            source="Telegram",
            author=(self.forwarded_from or "") if is_forwarded else self.author or self.from_id,
            address="" if is_forwarded else self.from_id,
            text=text,
            at=self.date_unixtime or (written_time(self.date) if self.date else None),
        )


def _recognises(file: File) -> bool:
    is_an_account = has_keys("personal_information|frequent_contacts|chats", "about")(file)
    is_a_chat = has_keys("messages")(file) and bool(_ITS_TYPES.search(file.start))
    return file.start.lstrip().startswith("{") and (is_an_account or is_a_chat)


def _read(file: File) -> Iterator[Item]:
    problem = first_lines(file, is_array=False, longest=MAX_FILE_BYTES)
    if isinstance(problem, Unreadable):
        raise ValueError(f"{problem.reason}; export it again")
    for prefix in _LISTS:
        yield from map(_item, values_at(file, prefix))


def _item(value: object) -> Item:
    if value is DAMAGED:
        return Unreadable(1, BAD_BYTES)
    try:
        return _Message.model_validate(value).item()
    except ValueError as error:
        return Unreadable(1, f"a message is not as this format has it ({first_problem(error)}); export it again")


READER = Reader(
    "Telegram",
    (".json",),
    _recognises,
    _read,
    brings=named_like(r"(chats|files|photos|contacts|lists|stories|stickers)/.*"),
)
