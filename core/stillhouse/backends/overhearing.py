"""Passes a streamed reply's words to whoever listens. The whole reply is read, and checked, afterwards."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from stillhouse.llm.hearing import Listener, current_listener
from stillhouse.llm.protocol import ChatRequest


@dataclass
class Overhearing:
    listener: Listener
    words_in: Callable[[bytes], str]
    """Reads one line of the stream."""
    text: str = ""
    _unended: bytes = b""

    @classmethod
    def of(cls, request: ChatRequest, words_in: Callable[[bytes], str]) -> "Overhearing | None":
        listener = current_listener()
        return cls(listener, words_in) if listener and request.reply_schema is None else None

    def take(self, chunk: bytes) -> None:
        *lines, self._unended = (self._unended + chunk).split(b"\n")
        for line in lines:
            with suppress(ValidationError):
                self.text += self.words_in(line)
        if self.text:
            self.listener(self.text)
