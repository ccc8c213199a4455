"""One question to the model: budgeted, and if it wants a record, held to a schema and repaired at most once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import JsonValue

from stillhouse.errors import CallFailed, TooLong
from stillhouse.llm.budget import Section, fit
from stillhouse.llm.prompts import examples_in, fill
from stillhouse.llm.protocol import (
    ChatOptions,
    ChatReply,
    ChatRequest,
    ChoiceRequest,
    Message,
    Model,
    ModelInfo,
    Token,
    Usage,
)
from stillhouse.llm.schema import Constraints, InvalidReply, Reply, parse_reply, schema_of
from stillhouse.store.records import Record, digest
from stillhouse.store.settings import ModelSettings, Sampling

TEMPLATE_TOKENS = 64  # What the server's chat template adds around the messages.
CUT_OFF = "The model's reply was cut off. Raise reply_tokens in the settings, or choose another model."


class ChatModel(Record):
    name: str
    digest: str
    context_tokens: int
    """The same for every call, because another value makes Ollama reload the model."""

    @classmethod
    def of(cls, info: ModelInfo, settings: ModelSettings) -> "ChatModel":
        window = min(settings.context_tokens, info.context_tokens or settings.context_tokens)
        return cls(name=info.name, digest=info.digest, context_tokens=window)


class Task(Record):
    """All that a step needs in order to call the model."""

    model: ChatModel
    sampling: Sampling
    prompts: dict[str, str]
    seed: str

    @classmethod
    def of(cls, model: ChatModel, settings: Sampling, prompts: dict[str, str]) -> "Task":
        sampling = Sampling(**settings.model_dump(include=set(Sampling.model_fields)))
        return cls(model=model, sampling=sampling, prompts=prompts, seed="")

    def seeded(self, *sources: object) -> "Task":
        return self.model_copy(update={"seed": digest(sources)})

    def at_temperature_0(self) -> "Task":
        """For a pick from a list, in which chance has no place."""
        return self.model_copy(update={"sampling": self.sampling.model_copy(update={"temperature": 0})})

    @property
    def reply_tokens(self) -> int:
        return min(self.sampling.reply_tokens, self.model.context_tokens // 3)

    @property
    def prompt_tokens(self) -> int:
        return self.model.context_tokens - self.reply_tokens - TEMPLATE_TOKENS


@dataclass
class Chat:
    model: Model
    task: Task
    counts: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    """Of all its calls."""
    last_prompt: tuple[Message, ...] = ()

    def ask(self, sections: Sequence[Section], reply_type: type[Reply], constraints: Constraints) -> Reply:
        return self._ask(ChatRequest, sections, reply_type, constraints)[0]

    def choose(
        self, sections: Sequence[Section], reply_type: type[Reply], constraints: Constraints
    ) -> tuple[Reply, Sequence[Token]]:
        """For a reply with choices in it. `odds_in` reads from its tokens how sure the model was of each."""
        return self._ask(ChoiceRequest, sections, reply_type, constraints)

    def write(self, sections: Sequence[Section]) -> ChatReply:
        """Prose, which a listener hears as it comes. It may be cut off."""
        return self._reply(ChatRequest, sections, None)

    def _ask(
        self, kind: type[ChatRequest], sections: Sequence[Section], reply_type: type[Reply], constraints: Constraints
    ) -> tuple[Reply, Sequence[Token]]:
        try:
            return self._attempt(kind, sections, reply_type, constraints)
        except InvalidReply as problem:
            self.counts["repairs"] += 1
            # The bad reply is not shown again: it may repeat an outsider's words, now unfenced.
            note = Section("user", fill(self.task.prompts["repair"], problem=problem))
        try:
            return self._attempt(kind, [*sections, note], reply_type, constraints)
        except InvalidReply as problem:
            raise CallFailed(
                f"The model's reply was invalid, also after a repair attempt ({problem}). "
                "Update Ollama, or choose another model."
            ) from problem

    def _attempt(
        self, kind: type[ChatRequest], sections: Sequence[Section], reply_type: type[Reply], constraints: Constraints
    ) -> tuple[Reply, Sequence[Token]]:
        reply = self._reply(kind, sections, schema_of(reply_type, constraints))
        if not reply.complete:
            raise TooLong(CUT_OFF)
        if not reply.content.strip():
            raise CallFailed("The model's reply was empty with thinking off. Update Ollama, or choose another model.")
        return parse_reply(reply.content, reply_type), reply.tokens

    def _reply(
        self, kind: type[ChatRequest], sections: Sequence[Section], schema: dict[str, JsonValue] | None
    ) -> ChatReply:
        kept = fit(sections, self.task.prompt_tokens)
        self.counts["sections_dropped"] += len(sections) - len(kept)
        self.last_prompt = messages_of(kept)
        reply = self.model.chat(
            kind(model=self.task.model.name, messages=self.last_prompt, reply_schema=schema, options=self._options())
        )
        self.usage = Usage(
            prompt_tokens=self.usage.prompt_tokens + reply.prompt_tokens,
            reply_tokens=self.usage.reply_tokens + reply.reply_tokens,
        )
        if reply.thought and not reply.content.strip():
            raise CallFailed("The model only thought, and gave no answer. Update Ollama, or choose another model.")
        return reply

    def _options(self) -> ChatOptions:
        task = self.task
        sampling = self.task.sampling
        return ChatOptions(
            context_tokens=task.model.context_tokens,
            reply_tokens=task.reply_tokens,
            temperature=sampling.temperature,
            top_p=sampling.top_p,
            top_k=sampling.top_k,
            presence_penalty=sampling.presence_penalty,
            seed=int(digest([task.seed, "sampling"])[:7], 16),
        )


def messages_of(sections: Sequence[Section]) -> tuple[Message, ...]:
    """Those of one role are joined, up to each that has a reply."""
    messages: list[Message] = []
    start = 0
    for end, section in enumerate(sections, 1):
        if section.reply:
            messages += [*_messages(sections[start:end]), Message(role="assistant", content=section.reply)]
            start = end
    return (*messages, *_messages(sections[start:]))


def _messages(sections: Sequence[Section]) -> Iterator[Message]:
    for role in dict.fromkeys(section.role for section in sections):
        text = "\n\n".join(section.text for section in sections if section.role == role and section.text)
        if role != "examples":
            yield Message(role=role, content=text)
            continue
        # As turns already taken, which a small model follows far better than it does instructions.
        for shown, reply in examples_in(text):
            yield Message(role="user", content=shown)
            yield Message(role="assistant", content=reply)
