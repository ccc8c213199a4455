"""Backends from other packages. This is the only code that loads other code, and only the one that the owner names."""

from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from threading import Event
from typing import Protocol

from stillhouse.backends.deadlines import within
from stillhouse.backends.decoding import settled, without_lengths
from stillhouse.errors import BadInput, CallFailed, ModelUnavailable
from stillhouse.llm.hearing import Listener, current_listener
from stillhouse.llm.protocol import ChatReply, ChatRequest, ModelInfo
from stillhouse.llm.stopping import stoppably

GROUP = "stillhouse.backends"


class Backend(Protocol):
    """All that another package's backend has to be."""

    def describe(self, model: str) -> ModelInfo: ...

    def chat(self, request: ChatRequest) -> ChatReply | Iterator[str | ChatReply]:
        """To stream, it yields each piece of the text, and then the reply."""

    def close(self) -> None: ...


def entry_point(name: str) -> EntryPoint:
    found = list(entry_points(group=GROUP, name=name))
    if len(found) > 1:
        raise BadInput(f"Several packages offer the backend {name}. Uninstall all but one.")
    if not found:
        names = ", ".join(["ollama", "openai", *sorted(entry_points(group=GROUP).names)])
        raise BadInput(
            f"There is no backend named {name}. Install its package, or set model.backend to one of: {names}."
        )
    return found[0]


def package_of(name: str) -> str:
    package = entry_point(name).dist
    return f"{package.name} {package.version}" if package else "an unnamed package"


@dataclass
class Plugin:
    """Whatever it raises becomes one of our failures, with its name."""

    name: str
    server: Backend
    timeout_seconds: float

    @classmethod
    def named(cls, name: str, timeout_seconds: float) -> "Plugin":
        found = entry_point(name)
        try:
            return cls(name, found.load()(), timeout_seconds)
        except Exception as error:
            raise _broken(name, error) from error

    def describe(self, model: str) -> ModelInfo:
        try:
            return ModelInfo.model_validate(self.server.describe(model))
        except Exception as error:
            raise _broken(self.name, error) from error

    def chat(self, request: ChatRequest) -> ChatReply:
        """A stop or the deadline does not wait for the call, which ends at its next piece."""
        late = f"The backend {self.name} timed out. Check it, or raise model.timeout_seconds."
        listener = current_listener() if request.reply_schema is None else None
        is_over = Event()
        try:
            with within(self.timeout_seconds, lambda: ModelUnavailable(late)):
                return stoppably(lambda: self._hear(request, listener, is_over))
        finally:
            is_over.set()

    def _hear(self, request: ChatRequest, listener: Listener | None, is_over: Event) -> ChatReply:
        text = ""
        with closing(self._pieces(request)) as pieces:
            for piece in pieces:
                if is_over.is_set():
                    break
                if isinstance(piece, ChatReply):
                    # What has been shown is final, so the pieces outweigh what the reply says that they were.
                    return settled(piece.model_copy(update={"content": text or piece.content}), request)
                text += piece
                if listener and piece:
                    listener(text)
        raise ModelUnavailable(f"The backend {self.name} ended without a ChatReply. Tell its author.")

    def _pieces(self, request: ChatRequest) -> Generator[str | ChatReply]:
        schema = request.reply_schema and without_lengths(request.reply_schema)
        try:
            given = self.server.chat(request.model_copy(update={"reply_schema": schema}))
            for piece in given if isinstance(given, Iterator) else [given]:
                yield piece if isinstance(piece, str) else ChatReply.model_validate(piece)
        except CallFailed:
            raise
        except Exception as error:
            raise _broken(self.name, error) from error

    def close(self) -> None:
        with suppress(Exception):
            self.server.close()


def _broken(name: str, error: Exception) -> ModelUnavailable:
    # Only what it chose to say. Any other exception may quote its key.
    why = str(error) if isinstance(error, ModelUnavailable) else f"It raised {type(error).__name__}. Tell its author."
    return ModelUnavailable(f"The backend {name} cannot serve. {why}")
