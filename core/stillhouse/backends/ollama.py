"""Ollama's chat and embed API."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue, ValidationError

from stillhouse.backends.decoding import is_given_up, settled, without_lengths
from stillhouse.backends.faults import ServerUnfit, broken_off, failure_of
from stillhouse.backends.logprobs import Logprob, as_tokens
from stillhouse.backends.overhearing import Overhearing
from stillhouse.backends.transport import HttpReply, Transport
from stillhouse.errors import (
    BadInput,
    CallFailed,
    EmbedderChanged,
    ModelUnavailable,
    Notify,
    StillhouseError,
    unheard,
)
from stillhouse.llm import vectors
from stillhouse.llm.protocol import (
    ChatReply,
    ChatRequest,
    ChoiceRequest,
    EmbedReply,
    EmbedRequest,
    ModelInfo,
)
from stillhouse.store.records import Record
from stillhouse.store.settings import ModelSettings
from stillhouse.text.clean import one_line

HOW_TO_START = "Start Ollama with `ollama serve`, or set OLLAMA_BASE_URL to where it runs."
HOST_IS_AWAY = "Start Ollama on the host"  # The relay of the host-ollama variant answers with these words.
NOTE_CHARACTERS = 500
REPEAT_PENALTY = 1.1  # Ollama's own default has changed between its releases.
QWEN_MINIMUM_VERSION = (0, 31, 2)  # Before it, qwen3.5 ignores the schema when thinking is off.


class _Body(Record):
    error: str | None = None


class _Version(_Body):
    version: str


class _Tag(Record):
    name: str
    digest: str = ""
    size: int = 0
    remote_host: str | None = None


class _Tags(_Body):
    models: list[_Tag] | None


class _Shown(_Body):
    capabilities: tuple[str, ...] | None = None
    model_info: dict[str, JsonValue] | None = None


class _Message(Record):
    content: str | None = None
    thinking: str | None = None


class _Chatted(_Body):
    message: _Message
    done: bool = False
    done_reason: str | None = None
    prompt_eval_count: int = 0
    eval_count: int = 0
    logprobs: list[Logprob] | None = None


class _Embedded(_Body):
    embeddings: list[list[float]]
    prompt_eval_count: int = 0


Body = TypeVar("Body", bound=_Body)


class Ollama:
    def __init__(self, settings: ModelSettings, on_silence: Notify = unheard) -> None:
        self._transport = Transport(settings, on_silence, how_to_start=HOW_TO_START)
        self._download_note = settings.download_note
        self._described: dict[str, ModelInfo] = {}
        self.url = self._transport.url

    def close(self) -> None:
        self._transport.close()

    def version(self) -> str:
        return self._look_up("/api/version", _Version).version

    def digests(self) -> list[str]:
        return sorted(set(self.installed().values()))

    def installed(self) -> dict[str, str]:
        """The digest of each local model, by its name."""
        return {tag.name: tag.digest for tag in self._tags().values() if not tag.remote_host}

    def require(self, model: str) -> None:
        """Much quicker than `describe`, for which the server reads the model's file."""
        self._tag(model)

    def describe(self, model: str) -> ModelInfo:
        tag = self._tag(model)
        shown = self._look_up("/api/show", _Shown, model)
        windows = [value for key, value in (shown.model_info or {}).items() if key.endswith(".context_length")]
        self._described[model] = ModelInfo(
            name=model,
            digest=tag.digest,
            size_bytes=tag.size,
            context_tokens=next((window for window in windows if isinstance(window, int)), None),
            capabilities=shown.capabilities,
        )
        return self._described[model]

    def chat(self, request: ChatRequest) -> ChatReply:
        info = self._described.get(request.model) or self.describe(request.model)
        if info.lacks("completion"):
            raise ModelUnavailable(f"{request.model} cannot chat. Set OLLAMA_MODEL to a chat model.")
        options = request.options
        body = {
            "model": request.model,
            "messages": [message.model_dump() for message in request.messages],
            "stream": True,  # So that a slow model can be told from a hung one.
            # Without these two, an overlong prompt silently loses its beginning, which is the system prompt.
            "truncate": False,
            "shift": False,
            **({} if info.lacks("thinking") else {"think": False}),
            "options": {
                "num_ctx": options.context_tokens,
                "num_predict": options.reply_tokens,
                "repeat_penalty": REPEAT_PENALTY,
                **options.model_dump(exclude={"context_tokens", "reply_tokens"}),
            },
        }
        if request.reply_schema is not None:
            body["format"] = without_lengths(request.reply_schema)
        if isinstance(request, ChoiceRequest):
            body |= {"logprobs": True, "top_logprobs": request.alternatives}
        answer = self._transport.send("/api/chat", body, slow=True, overhearing=Overhearing(request, _words_in))
        lines = answer.body.splitlines() if answer.status == 200 and answer.body else [answer.body]
        parts = [self._read(HttpReply(answer.status, line), _Chatted, request.model) for line in lines]
        last = parts[-1]
        said = ChatReply(
            content="".join(part.message.content or "" for part in parts),
            complete=last.done and last.done_reason == "stop",
            thought=any(part.message.thinking for part in parts),
            prompt_tokens=last.prompt_eval_count,
            reply_tokens=last.eval_count,
            tokens=as_tokens([token for part in parts for token in part.logprobs or ()]),
        )
        if not last.done and not is_given_up(said.content, request):
            raise broken_off(self.url)
        return settled(said, request)

    def embed(self, request: EmbedRequest) -> EmbedReply:
        if self._tag(request.model).digest != request.digest:
            raise EmbedderChanged(f"{request.model} has other weights")
        body = {"model": request.model, "input": request.texts, "truncate": False}
        reply = self._read(self._transport.send("/api/embed", body, slow=True), _Embedded, request.model)
        if len(reply.embeddings) != len(request.texts):
            raise CallFailed(f"Ollama gave {len(reply.embeddings)} vectors for {len(request.texts)} texts.")
        return EmbedReply(vectors=tuple(map(vectors.encode, reply.embeddings)), prompt_tokens=reply.prompt_eval_count)

    def _tags(self) -> dict[str, _Tag]:
        """One for each name. A name can be listed twice, in any order, and a home and its workers must agree."""
        listed = self._look_up("/api/tags", _Tags).models or []
        tags: dict[str, _Tag] = {}
        for tag in listed:
            name = tag.name.lower()
            # A cloud model comes first, so that it is refused.
            tags[name] = min(tag, tags.get(name, tag), key=lambda tag: (not tag.remote_host, tag.digest))
        return tags

    def _tag(self, model: str) -> _Tag:
        tags = self._tags()
        tag = tags.get(model.lower()) or tags.get(f"{model.lower()}:latest")
        if tag is None:
            raise _not_pulled(model, self._download_note)
        if tag.remote_host:
            raise BadInput(f"{model} is a cloud model, and would send your episodes away. Choose a local one.")
        return tag

    def _look_up(self, path: str, body_type: type[Body], model: str = "") -> Body:
        try:
            return self._read(self._transport.send(path, {"model": model} if model else None), body_type, model)
        except (CallFailed, ServerUnfit) as error:
            raise ModelUnavailable(f"{self.url} does not answer as Ollama should: {error} {HOW_TO_START}") from error

    def _read(self, answer: HttpReply, body_type: type[Body], model: str) -> Body:
        try:
            if answer.status == 200:
                body = body_type.model_validate_json(answer.body)
                if not body.error:
                    return body
        except ValidationError:
            pass
        raise _failure(answer, model)


def outdated_for(model: str, version: str) -> bool:
    numbers = tuple(int(number) for number in re.findall(r"\d+", version)[:3])
    return "qwen3.5" in model.lower() and (0, 0, 0) < numbers < QWEN_MINIMUM_VERSION  # Source builds say 0.0.0.


def _words_in(line: bytes) -> str:
    return _Chatted.model_validate_json(line).message.content or ""


def _failure(answer: HttpReply, model: str) -> StillhouseError:
    try:
        reason = one_line(_Body.model_validate_json(answer.body).error or "an unexpected reply")[:300]
    except ValidationError:
        reason = "an unreadable reply"
    if answer.status == 404 and model:
        return _not_pulled(model)
    if HOST_IS_AWAY in reason:
        return ModelUnavailable(reason)
    if "structured output is unavailable" in reason.lower():
        return ServerUnfit(
            f"This build of Ollama cannot hold {model} to a schema ({reason}). Homebrew's can lack the library for "
            "that. Install Ollama from ollama.com instead, or choose a GGUF build of the model."
        )
    if answer.status == 400 and "think" in reason.lower():
        return ModelUnavailable(f"{model} refuses `think: false` ({reason}). Update Ollama, or choose another model.")
    if "does not support" in reason:
        return ModelUnavailable(f"Ollama cannot serve {model or 'us'} ({reason}). Choose another model.")
    return failure_of("Ollama", answer.status, reason)


def _not_pulled(model: str, download_note: str = "") -> ModelUnavailable:
    fix = f"Run `ollama pull {model}`."
    if download_note:
        fix = "Run `docker compose up` again, which downloads it."
        with suppress(OSError), Path(download_note).open(errors="replace") as note:
            fix = one_line(note.read(NOTE_CHARACTERS))
    return ModelUnavailable(f"Ollama does not have the model {model}. {fix}")
