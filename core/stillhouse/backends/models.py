"""The servers that the settings name: one for chat, and one of our own kinds for embeddings."""

from functools import cached_property

from stillhouse.backends.faults import ServerUnfit
from stillhouse.backends.ollama import Ollama
from stillhouse.backends.openai import OpenAICompatible
from stillhouse.errors import CallFailed, Notify, unheard
from stillhouse.llm.protocol import ChatReply, ChatRequest, ChatServer, EmbedReply, EmbedRequest, ModelInfo
from stillhouse.store.settings import ModelSettings

BUILT_IN = ("ollama", "openai")


class Models:
    def __init__(self, settings: ModelSettings, on_silence: Notify = unheard) -> None:
        self._settings = settings
        self._on_silence = on_silence

    @cached_property
    def for_chat(self) -> ChatServer:
        settings = self._settings
        if settings.backend == "ollama":
            return self.for_embeddings if settings.embedding_backend == "ollama" else Ollama(settings, self._on_silence)
        if settings.backend == "openai":
            return OpenAICompatible(settings, settings.openai_url, self._on_silence)
        from stillhouse.backends.plugins import Plugin

        return Plugin.named(settings.backend, settings.timeout_seconds)

    @cached_property
    def for_embeddings(self) -> Ollama | OpenAICompatible:
        settings = self._settings
        if settings.embedding_backend == "ollama":
            return Ollama(settings, self._on_silence)
        return OpenAICompatible(settings, settings.openai_embedding_url or settings.openai_url, self._on_silence)

    def describe(self, model: str) -> ModelInfo:
        return self._server_of(model).describe(model)

    def require(self, model: str) -> None:
        """That it is there, as quickly as its server can tell."""
        server = self._server_of(model)
        if isinstance(server, Ollama):
            server.require(model)
        else:
            server.describe(model)

    def chat(self, request: ChatRequest) -> ChatReply:
        return self.for_chat.chat(request)

    def embed(self, request: EmbedRequest) -> EmbedReply:
        try:
            return self.for_embeddings.embed(request)
        except ServerUnfit as failure:
            # If one plain word gets through, it was these texts, and they must not hold up all that waits behind them.
            self.for_embeddings.embed(request.model_copy(update={"texts": ("probe",)}))
            raise CallFailed(str(failure)) from failure

    def close(self) -> None:
        for name in {"for_chat", "for_embeddings"} & vars(self).keys():
            vars(self)[name].close()

    def _server_of(self, model: str) -> ChatServer:
        return self.for_embeddings if model == self._settings.embedding else self.for_chat


def outside_backend(settings: ModelSettings) -> str | None:
    """What the owner must be told if another package's code sees their prompts."""
    if settings.backend in BUILT_IN:
        return None
    from stillhouse.backends.plugins import package_of

    return (
        f"Prompts go to the backend {settings.backend}, from {package_of(settings.backend)}. They hold episodes and "
        "memories, and it may send them off this machine. Embeddings stay local."
    )
