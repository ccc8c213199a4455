"""All that Stillhouse needs from a model server."""

from typing import Literal, Protocol

from pydantic import Field, JsonValue

from stillhouse.store.records import Record


class ModelInfo(Record):
    name: str
    digest: str
    size_bytes: int = 0
    context_tokens: int | None = None
    capabilities: tuple[str, ...] | None = None
    """None if the server does not say."""

    def lacks(self, capability: str) -> bool:
        return self.capabilities is not None and capability not in self.capabilities


class Message(Record):
    role: Literal["system", "user", "assistant"]
    content: str


class ChatOptions(Record):
    context_tokens: int
    reply_tokens: int
    temperature: float
    top_p: float
    top_k: int
    presence_penalty: float
    seed: int


class ChatRequest(Record):
    model: str
    messages: tuple[Message, ...]
    reply_schema: dict[str, JsonValue] | None
    """None asks for plain text."""
    options: ChatOptions


class ChoiceRequest(ChatRequest):
    """Its reply picks from closed lists, so a server that can is asked how likely the other picks were."""

    alternatives: int = 10


class Prose(Record):
    answer: str


class Token(Record):
    text: str
    logprobs: dict[str, float]
    """Of this token, and of the likeliest that could have stood in its place."""


class Usage(Record):
    prompt_tokens: int = Field(0, ge=0, le=10**12)
    reply_tokens: int = Field(0, ge=0, le=10**12)


class ChatReply(Usage):
    content: str
    complete: bool
    """Whether the model ended the reply itself."""
    thought: bool = False
    """Whether it wrote a thinking trace. The trace itself is never kept."""
    tokens: tuple[Token, ...] = ()
    """For a ChoiceRequest, if the server has them."""


class EmbedRequest(Record):
    model: str
    digest: str
    """The weights that must answer. A model can be replaced under its name at any moment."""
    texts: tuple[str, ...]


class EmbedReply(Usage):
    vectors: tuple[str, ...]
    """One for each text, packed by `vectors.encode`."""


class Model(Protocol):
    """Both calls raise TooLong rather than cut their input; else CallFailed or ModelUnavailable."""

    def chat(self, request: ChatRequest) -> ChatReply: ...

    def embed(self, request: EmbedRequest) -> EmbedReply: ...


class ChatServer(Protocol):
    def describe(self, model: str) -> ModelInfo: ...

    def chat(self, request: ChatRequest) -> ChatReply: ...

    def close(self) -> None: ...
