"""The requests and replies. A field that a client sends unasked is ignored."""

from typing import Literal

from pydantic import BaseModel, Field

from stillhouse.text import well_formed

MOST_MESSAGES = 2000

FinishReason = Literal["stop", "length"]


class Part(BaseModel):
    type: str = "text"
    text: str | None = None


class ClientMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return well_formed("\n".join(part.text for part in self.content if part.text))
        return well_formed(self.content or "")

    @property
    def is_all_text(self) -> bool:
        return not isinstance(self.content, list) or all(part.text is not None for part in self.content)


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class CompletionRequest(BaseModel):
    model: str
    messages: list[ClientMessage] = Field(min_length=1, max_length=MOST_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None


class TokenUsage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class Said(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int = 0
    message: Said
    finish_reason: FinishReason


class Delta(BaseModel):
    index: int = 0
    delta: dict[str, str]
    finish_reason: FinishReason | None = None


class Heading(BaseModel):
    id: str
    created: int
    model: str


class Completion(Heading):
    object: Literal["chat.completion"] = "chat.completion"
    choices: list[Choice]
    usage: TokenUsage


class Chunk(Heading):
    object: Literal["chat.completion.chunk"] = "chat.completion.chunk"
    choices: list[Delta]
    usage: TokenUsage | None = None


class ListedModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "stillhouse"


class ModelList(BaseModel):
    object: Literal["list"] = "list"
    data: list[ListedModel]
