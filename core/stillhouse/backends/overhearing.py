"""Follows a streamed reply: its words go to whoever listens, and one that runs away is ended."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import ValidationError

from stillhouse.backends.decoding import runs_away
from stillhouse.llm.hearing import Listener, current_listener
from stillhouse.llm.protocol import ChatRequest


@dataclass
class Overhearing:
    request: ChatRequest
    words_in: Callable[[bytes], str]
    """Reads one line of the stream."""
    _listener: Listener | None = field(default_factory=current_listener)
    _text: str = ""
    _unended: bytes = b""

    @property
    def was_heard(self) -> bool:
        return bool(self._text and self._listener) and self.request.reply_schema is None

    def anew(self) -> "Overhearing":
        return Overhearing(self.request, self.words_in, self._listener)

    def take(self, chunk: bytes) -> bool:
        """Return whether to go on. The whole reply is read, and checked, afterwards."""
        *lines, self._unended = (self._unended + chunk).split(b"\n")
        for line in lines:
            with suppress(ValidationError):
                self._text += self.words_in(line)
        if runs_away(self._text, self.request):
            return False
        if self._listener and self.was_heard:
            self._listener(self._text)
        return True
