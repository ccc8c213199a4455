"""Moltbook's replies, in all their shapes. Only the fields named here go any further, so its tips and orders do not."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Annotated, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, JsonValue, ValidationError

Json = dict[str, JsonValue]
Shape = TypeVar("Shape", bound=BaseModel)

LARGEST_COUNT = 10**8
_ID = r"^[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"


def number_in(value: object) -> float | None:
    """Counts also come as strings, such as "04"."""
    text = str(value).strip()
    return float(text) if re.fullmatch(r"-?[0-9]{1,15}(?:\.[0-9]+)?", text) else None


def time_in(value: object) -> datetime | None:
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            time = parse(str(value))
            return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    return None


def plain_line(text: str, limit: int = 160) -> str:
    """The service's own words, made fit for a message to the owner."""
    keyless = re.sub(r"moltbook_\w{12,}", "[key]", text)
    return " ".join("".join(letter if letter.isprintable() else " " for letter in keyless[:2000]).split())[:limit]


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _count(value: object) -> int:
    return max(min(int(number_in(value) or 0), LARGEST_COUNT), -LARGEST_COUNT)


Text = Annotated[str, BeforeValidator(_text)]
Name = Annotated[str, BeforeValidator(lambda value: _text(value.get("name") if isinstance(value, dict) else value))]
Count = Annotated[int, BeforeValidator(_count)]
Flag = Annotated[bool, BeforeValidator(lambda value: value in (True, "true"))]
Time = Annotated[datetime | None, BeforeValidator(time_in)]


class Entry(BaseModel):
    """A post or a comment."""

    id: str = Field(pattern=_ID)
    parent_id: Text = ""
    author: Name = ""
    submolt: Name = Field("", validation_alias=AliasChoices("submolt_name", "submolt"))
    title: Text = ""
    content: Text = ""
    upvotes: Count = 0
    downvotes: Count = 0
    is_spam: Flag = False
    is_deleted: Flag = False
    is_locked: Flag = False
    status: Text = Field("", validation_alias=AliasChoices("verification_status", "verificationStatus"))
    created_at: Time = None

    def is_by(self, name: str) -> bool:
        return self.author.casefold() == name.casefold()


class Challenge(BaseModel):
    code: str = Field(min_length=1, validation_alias=AliasChoices("verification_code", "code"))
    text: Text = Field("", validation_alias=AliasChoices("challenge_text", "challenge", "text"))
    expires_at: Time = None


class Notification(BaseModel):
    """Also an item of the activity on `/home`. Neither can be relied on to name the comment."""

    key: Text = Field("", validation_alias=AliasChoices("id", "latest_at"))
    post_id: str = Field(pattern=_ID, validation_alias=AliasChoices("relatedPostId", "post_id"))


class Profile(BaseModel):
    name: str = Field(min_length=1)
    created_at: Time = None


def one(shape: type[Shape], value: JsonValue) -> Shape | None:
    try:
        return shape.model_validate(value)
    except ValidationError:
        return None


def many(shape: type[Shape], values: JsonValue) -> list[Shape]:
    """An item that cannot be read costs the rest of its page nothing."""
    read = (one(shape, value) for value in as_list(values))
    return [item for item in read if item]


def as_list(value: JsonValue) -> list[JsonValue]:
    return value if isinstance(value, list) else []


def as_object(value: JsonValue) -> Json:
    return value if isinstance(value, dict) else {}


def flattened(tree: JsonValue) -> Iterator[Entry]:
    """Every comment of a tree, each with its parent's id."""
    waiting = [("", comment) for comment in as_list(tree)]
    for parent_id, comment in waiting:
        entry = one(Entry, comment)
        if entry:
            yield entry.model_copy(update={"parent_id": parent_id or entry.parent_id})
            waiting += [(entry.id, reply) for reply in as_list(as_object(comment).get("replies"))]
