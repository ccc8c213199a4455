"""Codex's sessions. Its events and its compacted history only repeat the turns."""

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
    records,
)
from stillhouse.importing.readers.turns import Blocks, texts_in, typed
from stillhouse.store.records import Record

_NOT_TYPED = ("# AGENTS.md instructions", "Warning: apply_patch", "</image>")
_AFTER_THE_EDITORS_CONTEXT = "## My request for Codex:"


class _Payload(Record):
    type: Text = ""
    role: Text = ""
    content: Blocks = []
    source: object = None

    @property
    def speech(self) -> str:
        texts = texts_in(self.content)
        if self.role == "assistant":
            return "\n".join(texts)
        own = (text for text in texts if not text.lstrip().startswith(_NOT_TYPED))
        return "\n".join(typed(text.rpartition(_AFTER_THE_EDITORS_CONTEXT)[2]) for text in own)


class _Line(Record):
    type: Text = ""
    timestamp: WrittenTime = None
    payload: _Payload | object = Field(None, union_mode="left_to_right")


def _read(file: File) -> Iterator[Item]:
    turns = []
    for line in records(file, _Line):
        if isinstance(line, Unreadable):
            yield line
        elif isinstance(line.payload, _Payload):
            said = line.payload
            if line.type == "session_meta" and "subagent" in str(said.source):
                yield Skipped(reason="a subagent's or a tool's file")
                return
            if (line.type, said.type) == ("response_item", "message") and said.role in ("user", "assistant"):
                turns.append(Turn(is_human=said.role == "user", text=said.speech, at=line.timestamp))
    yield Conversation(source="Codex", turns=turns)


def _recognises(file: File) -> bool:
    return bool(re.search(r'(?<!\\)"type"\s*:\s*"(session_meta|response_item)"', file.start))


READER = Reader("Codex", (".jsonl",), _recognises, _read)
