"""Slack's export: a folder for each channel, and a file for each day."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache

from stillhouse.importing.fields import Text, WrittenTime
from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import (
    Item,
    Message,
    Reader,
    Skipped,
    records,
)
from stillhouse.store.records import Record

_A_MESSAGES_TIME = re.compile(r'(?<!\\)"ts"\s*:\s*"\d{9,10}\.\d{6}"')
_MARKUP = re.compile(r"<([^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")
_SAID_BY_PEOPLE = ("", "file_share", "file_comment", "me_message", "thread_broadcast", "reply_broadcast")


class _Profile(Record):
    real_name: Text = ""
    name: Text = ""


class _User(_Profile):
    id: Text
    profile: _Profile | None = None

    @property
    def shown(self) -> str:
        return self.real_name or (self.profile and self.profile.real_name) or self.name or self.id


class _Comment(Record):
    user: Text = ""


class _Message(Record):
    subtype: Text = ""
    user: Text = ""
    bot_id: Text = ""
    user_profile: _Profile | None = None
    text: Text = ""
    comment: _Comment | None = None
    """On a file. Only this says who made it."""
    ts: WrittenTime


def _is_a_side_file(file: File) -> bool:
    is_a_listing = file.ending == ".json" and file.beside("channels.json") and file.beside("users.json")
    return bool(is_a_listing) or "__uploads" in file.place.parts


def _recognises(file: File) -> bool:
    is_a_day = file.ending == ".json" and _A_MESSAGES_TIME.search(file.start) and '"message"' in file.start
    return bool(is_a_day) or _is_a_side_file(file)


def _read(file: File) -> Iterator[Item]:
    if _is_a_side_file(file):
        yield Skipped(reason="part of an export, with nobody's words")
        return
    users = file.beside("users.json", up=1)
    names = _names_in(users) if users else {}
    for message in records(file, _Message):
        if isinstance(message, Unreadable):
            yield message
        elif message.subtype not in _SAID_BY_PEOPLE or message.bot_id:
            yield Skipped(reason="a notice, or a bot's message")
        else:
            guest = message.user_profile
            user = message.user or (message.comment.user if message.comment else "")
            yield Message(
                source=f"Slack #{file.place.parent.name}".removesuffix(" #"),
                author=names.get(user) or (guest and (guest.real_name or guest.name)) or user,
                address=user,
                text=html.unescape(_MARKUP.sub(lambda markup: _spelt_out(markup, names), message.text)),
                at=message.ts,
            )


@lru_cache(1)
def _names_in(users: File) -> dict[str, str]:
    return {user.id: user.shown for user in records(users, _User) if isinstance(user, _User)}


def _spelt_out(markup: re.Match[str], names: dict[str, str]) -> str:
    target, label = markup.groups()
    match target[0]:
        case "@":
            return f"@{names.get(target[1:]) or label or target[1:]}"
        case "#" | "!":
            return f"{target[0].replace('!', '@')}{(label or target[1:]).lstrip('@')}"
    return f"{label} ({target})" if label and label not in target else label or target


READER = Reader("Slack", (".json", ".txt", ".md", ".pdf", ".docx", ".html", ".csv"), _recognises, _read)
