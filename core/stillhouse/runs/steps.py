"""Steps that run elsewhere. A worker sends back only what the model said, and the home works out the result itself.

So a worker's answer is validated exactly as the model's own would be, and the journal is the same either way.
"""

import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from pydantic import Field

from stillhouse.errors import CallFailed, Notify, TooLong
from stillhouse.llm.chat import Task
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest, Model
from stillhouse.runs.admission import Admission
from stillhouse.store.records import AnyRecord, Record, digest


class Step(Record):
    task: Task


AnyStep = TypeVar("AnyStep", bound=Step)


@dataclass(frozen=True)
class StepKind(Generic[AnyStep, AnyRecord]):
    name: str
    """What its job is called in the queue."""
    step_type: type[AnyStep]
    perform: Callable[[AnyStep, Model], AnyRecord]


class FailedCall(Record):
    message: str
    too_long: bool = False

    @classmethod
    def of(cls, error: CallFailed) -> "FailedCall":
        return cls(message=str(error), too_long=isinstance(error, TooLong))

    def error(self) -> CallFailed:
        return (TooLong if self.too_long else CallFailed)(self.message)


class RecordedCall(Record):
    request: str
    answer: ChatReply | FailedCall
    seconds: float = Field(ge=0)


class Transcript(Record):
    model_digest: str
    calls: list[RecordedCall] = []
    failure: str | None = None
    """Why the step has no more calls than these."""
    counts: dict[str, int] = {}
    """What it took to get it."""

    def answer_to(self, request: ChatRequest, attempt: int) -> RecordedCall:
        key = digest(request)
        found = [call for call in self.calls if call.request == key][attempt - 1 :]
        if found:
            return found[0]
        reason = self.failure or "A worker asked the model something else. Give every worker this release."
        return RecordedCall(request=key, answer=FailedCall(message=reason), seconds=0)


@dataclass
class Recorder:
    """A Model that keeps a transcript."""

    model: Model
    calls: list[RecordedCall] = field(default_factory=list)

    def chat(self, request: ChatRequest) -> ChatReply:
        started = time.monotonic()
        answer: ChatReply | FailedCall
        try:
            answer = self.model.chat(request)
        except CallFailed as error:
            answer = FailedCall.of(error)
        self.calls.append(RecordedCall(request=digest(request), answer=answer, seconds=time.monotonic() - started))
        if isinstance(answer, FailedCall):
            raise answer.error()
        return answer

    def embed(self, request: EmbedRequest) -> EmbedReply:
        raise CallFailed("A step cannot embed: only the home knows which embedder made its vectors.")


@dataclass(frozen=True)
class Background:
    """How the steps of a run that nobody is waiting for reach the model."""

    admission: Admission
    workers: "Workers | None"
    timeout_seconds: float
    notify: Notify


class Workers(Protocol):
    def transcripts(self, name: str, steps: Sequence[Step], background: Background) -> Generator[Transcript]:
        """One for each step, in order. Raises ModelUnavailable if no worker can be had."""
        ...

    def count(self) -> int | None:
        """How many are connected. None if the queue does not answer."""
        ...

    def silent_calls(self) -> list[str]:
        """What the workers say of calls that their models are not answering."""
        ...
