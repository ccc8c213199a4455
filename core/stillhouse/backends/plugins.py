"""Backends from other packages. This is the only code that loads other code, and only the one that the owner names."""

from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points

from stillhouse.backends.deadlines import within
from stillhouse.backends.decoding import ended_if_blank, without_lengths
from stillhouse.errors import BadInput, CallFailed, ModelUnavailable
from stillhouse.llm.protocol import ChatReply, ChatRequest, ChatServer, Message, ModelInfo, Prose, ProseRequest
from stillhouse.llm.schema import InvalidReply, parse_reply
from stillhouse.llm.stopping import stoppably

GROUP = "stillhouse.backends"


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
    server: ChatServer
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
        """We cannot end its call, so a stop or the deadline leaves that behind."""
        late = f"The backend {self.name} timed out. Check it, or raise model.timeout_seconds."
        with within(self.timeout_seconds, lambda: ModelUnavailable(late)):
            return stoppably(lambda: self._prose(request) if isinstance(request, ProseRequest) else self._chat(request))

    def _prose(self, request: ProseRequest) -> ChatReply:
        """Backends were written for records alone, so the text comes in one, and all at once."""
        told = [f"[{it.role}]\n{it.content}" for it in request.messages if it.role != "system"]
        messages = (*request.messages, Message(role="user", content="\n\n".join([*told, request.as_record])))
        reply = self._chat(ChatRequest(**dict(request) | {"messages": messages}))
        try:
            return reply.model_copy(update={"content": parse_reply(reply.content, Prose).answer})
        except InvalidReply as problem:
            if not reply.complete:
                return reply.model_copy(update={"content": ""})
            raise CallFailed(f"The backend {self.name} gave an invalid reply ({problem}). Ask again.") from problem

    def _chat(self, request: ChatRequest) -> ChatReply:
        # Backends were written for two roles, so only the system prompt and the last message are sent.
        *earlier, last = request.messages
        messages = (*(message for message in earlier if message.role == "system"), last)
        sent = request.model_copy(update={"reply_schema": without_lengths(request.reply_schema), "messages": messages})
        try:
            return ended_if_blank(ChatReply.model_validate(self.server.chat(sent)), sent)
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
