"""Claude Code's sessions. Most of their `user` lines were written by a program."""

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
    Skipped,
    Turn,
    has_keys,
    named_like,
    records,
)
from stillhouse.importing.readers.turns import Blocks, texts_in, typed
from stillhouse.store.records import Record

_SESSION = re.compile("[0-9a-f-]{36}")
_NOT_TYPED = ("[Request interrupted by user", "Caveat: The messages below", "This session is being continued")


class _Message(Record):
    content: Blocks = []


class _Line(Record):
    type: Text = ""
    timestamp: WrittenTime = None
    message: _Message | str | None = None
    is_meta: bool | None = Field(None, alias="isMeta")
    is_summary: bool | None = Field(None, alias="isCompactSummary")
    is_subagents: bool | None = Field(None, alias="isSidechain")
    is_an_error: bool | None = Field(None, alias="isApiErrorMessage")

    @property
    def speech(self) -> str:
        is_machinery = self.is_meta or self.is_summary or self.is_subagents or self.is_an_error
        if is_machinery or not isinstance(self.message, _Message):
            return ""
        blocks = self.message.content
        if self.type == "assistant":
            return "\n".join(texts_in(blocks))
        if any(block.type == "tool_result" for block in blocks):
            return ""
        return "\n".join(typed(text) for text in texts_in(blocks) if not text.lstrip().startswith(_NOT_TYPED))


def _is_a_side_file(file: File) -> bool:
    return any(
        it.name in ("subagents", "tool-results") and _SESSION.fullmatch(it.parent.name) for it in file.place.parents
    )


_has_its_keys = has_keys("parentUuid|leafUuid|sessionId", "isSidechain|leafUuid|snapshot|operation|userType")


def _recognises(file: File) -> bool:
    return _is_a_side_file(file) or (file.ending == ".jsonl" and _has_its_keys(file))


def _read(file: File) -> Iterator[Item]:
    if _is_a_side_file(file):
        yield Skipped(reason="a subagent's or a tool's file")
        return
    turns = []
    for line in records(file, _Line):
        if isinstance(line, Unreadable):
            yield line
        elif line.type in ("user", "assistant"):
            turns.append(Turn(is_human=line.type == "user", text=line.speech, at=line.timestamp))
    yield Conversation(source="Claude Code", turns=turns)


READER = Reader(
    "Claude Code",
    (".jsonl", ".json", ".txt", ".md", ".pdf", ".html"),
    _recognises,
    _read,
    brings=named_like(r"sessions-index\.json|memory/.*"),
)
