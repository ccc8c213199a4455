"""A local server with OpenAI's API, such as llama.cpp, LM Studio, MLX or vLLM. No key is ever sent."""

import re
from typing import TypeVar

from pydantic import AliasChoices, Field, JsonValue, ValidationError

from stillhouse.backends.decoding import is_given_up, settled, without_lengths
from stillhouse.backends.faults import ServerUnfit, broken_off, failure_of
from stillhouse.backends.logprobs import Logprob, as_tokens
from stillhouse.backends.overhearing import Overhearing
from stillhouse.backends.transport import HttpReply, Transport
from stillhouse.errors import CallFailed, EmbedderChanged, ModelUnavailable, Notify, StillhouseError, unheard
from stillhouse.llm import vectors
from stillhouse.llm.protocol import (
    ChatReply,
    ChatRequest,
    ChoiceRequest,
    EmbedReply,
    EmbedRequest,
    ModelInfo,
)
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import ModelSettings
from stillhouse.text.clean import one_line

HOW_TO_START = "Start the server, or set model.openai_url to where it runs."
HOW_TO_EMBED = (
    'Set model.embedding_backend = "ollama", or set model.openai_embedding_url to a server that embeds, '
    "such as `llama-server --embeddings`."
)


class _Weights(Record):
    """What llama.cpp says of a model. Other servers give a name alone."""

    n_params: int = 0
    size: int = 0


class _Meta(_Weights):
    n_ctx: int | None = None
    n_ctx_train: int | None = None


class _Listed(Record):
    id: str
    meta: _Meta | None = None
    max_model_len: int | None = None


class _Listing(Record):
    data: list[_Listed] | None


class _Usage(Record):
    prompt_tokens: int = 0
    completion_tokens: int | None = 0


class _Message(Record):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Logprobs(Record):
    content: list[Logprob] | None = None


class _Choice(Record):
    message: _Message = Field(_Message(), validation_alias=AliasChoices("delta", "message"))
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _Chatted(Record):
    choices: list[_Choice]
    usage: _Usage | None = None


class _Vector(Record):
    index: int
    embedding: list[float]


class _Embedded(Record):
    data: list[_Vector]
    usage: _Usage | None = None


class _Reason(Record):
    message: str


class _Failed(Record):
    error: _Reason | str | None = None
    message: str = ""


Body = TypeVar("Body", bound=Record)


class OpenAICompatible:
    def __init__(self, settings: ModelSettings, url: str, on_silence: Notify = unheard) -> None:
        at_url = settings.model_copy(update={"base_url": url.rstrip("/").removesuffix("/v1")})
        self._transport = Transport(at_url, on_silence, how_to_start=HOW_TO_START, setting="model.openai_url")
        self._embedder = settings.embedding
        self.url = self._transport.url

    def close(self) -> None:
        self._transport.close()

    def describe(self, model: str) -> ModelInfo:
        try:
            listed = self._read(self._transport.send("/v1/models"), _Listing).data or []
        except (CallFailed, ServerUnfit) as error:
            raise ModelUnavailable(f"{self.url} does not list its models. {error} {HOW_TO_START}") from error
        found = next((item for item in listed if item.id in (model, f"{model}:latest")), None)
        if found is None:
            names = one_line(", ".join(item.id for item in listed))[:300] or "none"
            otherwise = f" Or it may serve no embeddings. {HOW_TO_EMBED}" if model == self._embedder else ""
            raise ModelUnavailable(
                f"{self.url} has no model named {model}. Name one of these in the settings: {names}.{otherwise}"
            )
        meta = found.meta or _Meta()
        return ModelInfo(
            name=model,
            digest=digest([found.id, meta.n_params, meta.size]),
            size_bytes=meta.size,
            context_tokens=found.max_model_len or meta.n_ctx or meta.n_ctx_train,
        )

    def chat(self, request: ChatRequest) -> ChatReply:
        options = request.options
        body = {
            "model": request.model,
            "messages": [message.model_dump() for message in request.messages],
            "max_tokens": options.reply_tokens,
            "stream": True,  # So that a slow model can be told from a hung one.
            "stream_options": {"include_usage": True},
            "chat_template_kwargs": {"enable_thinking": False},
            **options.model_dump(exclude={"context_tokens", "reply_tokens"}),
        }
        if request.reply_schema is not None:
            schema: JsonValue = {"name": "reply", "strict": True, "schema": without_lengths(request.reply_schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if isinstance(request, ChoiceRequest):
            body |= {"logprobs": True, "top_logprobs": request.alternatives}
        answer = self._transport.send(
            "/v1/chat/completions", body, slow=True, overhearing=Overhearing(request, _words_in)
        )
        parts = [self._read(event, _Chatted) for event in _events(answer)]
        choices = [choice for part in parts for choice in part.choices]
        if not choices:
            raise self._failure(answer)
        usage = next((part.usage for part in reversed(parts) if part.usage), _Usage())
        said = ChatReply(
            content="".join(choice.message.content or "" for choice in choices),
            complete=any(choice.finish_reason == "stop" for choice in choices),
            thought=any(choice.message.reasoning or choice.message.reasoning_content for choice in choices),
            prompt_tokens=usage.prompt_tokens,
            reply_tokens=usage.completion_tokens or 0,
            tokens=as_tokens(
                [token for choice in choices if choice.logprobs for token in choice.logprobs.content or ()]
            ),
        )
        if not any(choice.finish_reason for choice in choices) and not is_given_up(said.content, request):
            raise broken_off(self.url)
        return settled(said, request)

    def embed(self, request: EmbedRequest) -> EmbedReply:
        if self.describe(request.model).digest != request.digest:
            raise EmbedderChanged(f"{request.model} has other weights")
        body = {"model": request.model, "input": request.texts, "encoding_format": "float"}
        answer = self._transport.send("/v1/embeddings", body, slow=True)
        if answer.status in (404, 405, 501):
            raise ModelUnavailable(f"{self.url} serves no embeddings (HTTP {answer.status}). {HOW_TO_EMBED}")
        reply = self._read(answer, _Embedded)
        by_index = {vector.index: vector.embedding for vector in reply.data}
        if sorted(by_index) != list(range(len(request.texts))):
            raise CallFailed(f"{self.url} gave {len(by_index)} vectors for {len(request.texts)} texts.")
        found = tuple(vectors.encode(by_index[index]) for index in sorted(by_index))
        return EmbedReply(vectors=found, prompt_tokens=(reply.usage or _Usage()).prompt_tokens)

    def _read(self, answer: HttpReply, body_type: type[Body]) -> Body:
        try:
            if answer.status == 200:
                return body_type.model_validate_json(answer.body)
        except ValidationError:
            pass
        raise self._failure(answer)

    def _failure(self, answer: HttpReply) -> StillhouseError:
        try:
            failed = _Failed.model_validate_json(answer.body)
            said = failed.error.message if isinstance(failed.error, _Reason) else failed.error or failed.message
        except ValidationError:
            said = ""
        if answer.status in (401, 403):
            return ModelUnavailable(
                f"{self.url} wants a key (HTTP {answer.status}). Start it without one, on loopback."
            )
        return failure_of(self.url, answer.status, one_line(said)[:300] or "an unexpected reply")


def _words_in(line: bytes) -> str:
    choices = _Chatted.model_validate_json(line.removeprefix(b"data:")).choices
    return "".join(choice.message.content or "" for choice in choices)


def _events(answer: HttpReply) -> list[HttpReply]:
    """The parts of a streamed reply. A failure, or the reply of a server that does not stream, is one part."""
    events = re.findall(rb"(?m)^data: ?(\{.*)$", answer.body)
    return [HttpReply(answer.status, event) for event in events] or [answer]
