"""Everything that a run learns from outside itself: store reads, embeddings and chat replies.

A pipeline is deterministic given these. So to resume a run we execute it again from the start, and the journal
answers each request that it has seen before.
"""

import time
from collections import Counter
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial

from stillhouse.errors import CallFailed
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest, Model, Usage
from stillhouse.runs.admission import Priority
from stillhouse.runs.steps import AnyStep, Background, FailedCall, StepKind, Transcript, Workers
from stillhouse.store.blobs import get_blob, put_blob
from stillhouse.store.database import Database
from stillhouse.store.records import AnyRecord, Record, canonical, digest


class NotRecorded(Exception):
    """A replay has left the path that its run took."""


class Journal:
    """A Model that records its answers. A failed call is an answer too; an absent server is not.

    With no model it only replays: it writes nothing, and raises NotRecorded for a request that it has not seen.
    """

    def __init__(
        self, database: Database, run_id: str, model: Model | None, background: Background | None = None
    ) -> None:
        self._database = database
        self._run_id = run_id
        self._model = model
        self._background = background
        self._transcript: Transcript | None = None
        self._attempts: Counter[str] = Counter()
        self.spent: Counter[str] = Counter()
        """What this execution has used, by the names that reports give it."""

    def chat(self, request: ChatRequest) -> ChatReply:
        return self._answer("chat", request, ChatReply, lambda model: model.chat(request))

    def embed(self, request: EmbedRequest) -> EmbedReply:
        return self._answer("embed", request, EmbedReply, lambda model: model.embed(request))

    def read(self, request: object, answer_type: type[AnyRecord], fetch: Callable[[], AnyRecord]) -> AnyRecord:
        """Read from the store, or recall what was read at this point of the run."""
        return self._answer("read", request, answer_type, lambda _: fetch())

    def steps(self, kind: StepKind[AnyStep, AnyRecord], steps: Sequence[AnyStep]) -> Generator[AnyRecord]:
        """Each step's result, in order. Workers may run ahead, since no step depends on another."""
        background = self._background
        if background and background.workers:
            yield from self._by_workers(kind, steps, background, background.workers)
            return
        for step in steps:
            if background and not background.admission.is_clear(Priority.BACKGROUND):
                self._count({"steps.held_back": 1})
            yield kind.perform(step, self)

    def _by_workers(
        self,
        kind: StepKind[AnyStep, AnyRecord],
        steps: Sequence[AnyStep],
        background: Background,
        workers: Workers,
    ) -> Generator[AnyRecord]:
        recorded = [self._has_recorded(kind, step) for step in steps]
        new = [step for step, is_recorded in zip(steps, recorded, strict=True) if not is_recorded]
        with closing(workers.transcripts(kind.name, new, background)) as transcripts:
            for step, is_recorded in zip(steps, recorded, strict=True):
                self._transcript = None if is_recorded else next(transcripts)
                with self._database.transaction():  # Half a transcript would not match the next worker's.
                    result = kind.perform(step, self)
                    self._count(self._transcript.counts if self._transcript else {})
                self._transcript = None
                if not is_recorded and step is new[-1]:
                    next(transcripts, None)  # Lets the workers' copy of the last one go.
                yield result

    def _has_recorded(self, kind: StepKind[AnyStep, AnyRecord], step: AnyStep) -> bool:
        try:
            kind.perform(step, Journal(self._database, self._run_id, None))
        except NotRecorded:
            return False
        return True

    def _count(self, amounts: Mapping[str, int]) -> None:
        self._database.count(amounts, run=self._run_id)
        self.spent.update(amounts)

    def _answer(
        self, kind: str, request: object, answer_type: type[AnyRecord], ask: Callable[[Model], AnyRecord]
    ) -> AnyRecord:
        key = digest([kind, request])
        self._attempts[key] += 1
        entries = self._database.rows(
            "SELECT failed, answer FROM journal WHERE run = ? AND request = ? AND attempt = ?",
            self._run_id,
            key,
            self._attempts[key],
        )
        self.spent["calls_reused"] += bool(entries) and kind == "chat"
        failed, blob = entries[0] if entries else self._ask_anew(kind, key, request, ask)
        # A fresh answer is read back too, so that the first execution sees exactly what a replay will.
        content = get_blob(self._database, blob)
        if failed:
            raise FailedCall.model_validate_json(content).error()
        return answer_type.model_validate_json(content)

    def _ask_anew(self, kind: str, key: str, request: object, ask: Callable[[Model], AnyRecord]) -> tuple[bool, str]:
        if self._model is None:
            raise NotRecorded(kind)
        answer: Record
        attempt = partial(_timed, ask, self._model)
        if self._transcript and isinstance(request, ChatRequest):
            call = self._transcript.answer_to(request, self._attempts[key])
            answer, seconds = call.answer, call.seconds
        elif self._background and kind == "chat":
            answer, seconds = self._background.admission.in_background(attempt)
        else:
            answer, seconds = attempt()
        usage = answer if isinstance(answer, Usage) else Usage()
        spent = {
            "chat": {"model_calls": 1, "prompt_tokens": usage.prompt_tokens, "reply_tokens": usage.reply_tokens},
            "embed": {"embedding_calls": 1},
        }.get(kind, {})
        with self._database.transaction():
            failed = isinstance(answer, FailedCall)
            blob = put_blob(self._database, canonical(answer))
            self._database.insert(
                "journal",
                run=self._run_id,
                request=key,
                attempt=self._attempts[key],
                kind=kind,
                failed=failed,
                answer=blob,
                prompt_tokens=usage.prompt_tokens,
                reply_tokens=usage.reply_tokens,
                seconds=seconds,
            )
            self._count(spent)
        return failed, blob


def _timed(ask: Callable[[Model], Record], model: Model) -> tuple[Record, float]:
    started = time.monotonic()
    try:
        answer = ask(model)
    except CallFailed as error:
        answer = FailedCall.of(error)
    return answer, time.monotonic() - started
