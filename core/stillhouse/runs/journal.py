"""Everything that a run learns from outside itself: store reads, embeddings and chat replies.

A pipeline is deterministic given these. So to resume a run we execute it again from the start, and the journal
answers each request that it has seen before.
"""

import time
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from stillhouse.errors import CallFailed, TooLong
from stillhouse.llm.protocol import ChatReply, ChatRequest, EmbedReply, EmbedRequest, Model, Usage
from stillhouse.runs.blobs import get_blob, put_blob
from stillhouse.store.database import Database
from stillhouse.store.records import Record, canonical, digest

Answer = TypeVar("Answer", bound=Record)


class NotRecorded(Exception):
    """A replay has left the path that its run took."""


class _Failure(Record):
    message: str
    too_long: bool


class Journal:
    """A Model that records its answers. A failed call is an answer too; an absent server is not.

    With no model it only replays: it writes nothing, and raises NotRecorded for a request that it has not seen.
    """

    def __init__(self, database: Database, run_id: str, model: Model | None) -> None:
        self._database = database
        self._run_id = run_id
        self._model = model
        self._attempts: Counter[str] = Counter()
        self.spent: Counter[str] = Counter()
        """What this execution has used, by the names that reports give it."""

    def chat(self, request: ChatRequest) -> ChatReply:
        return self._answer("chat", request, ChatReply, lambda model: model.chat(request))

    def embed(self, request: EmbedRequest) -> EmbedReply:
        return self._answer("embed", request, EmbedReply, lambda model: model.embed(request))

    def read(self, request: object, answer_type: type[Answer], fetch: Callable[[], Answer]) -> Answer:
        """Read from the store, or recall what was read at this point of the run."""
        return self._answer("read", request, answer_type, lambda _: fetch())

    def _answer(self, kind: str, request: object, answer_type: type[Answer], ask: Callable[[Model], Answer]) -> Answer:
        key = digest([kind, request])
        self._attempts[key] += 1
        entries = self._database.rows(
            "SELECT failed, answer FROM journal WHERE run = ? AND request = ? AND attempt = ?",
            self._run_id,
            key,
            self._attempts[key],
        )
        self.spent["calls_reused"] += bool(entries) and kind == "chat"
        failed, blob = entries[0] if entries else self._ask_anew(kind, key, ask)
        # A fresh answer is read back too, so that the first execution sees exactly what a replay will.
        content = get_blob(self._database, blob)
        if failed:
            failure = _Failure.model_validate_json(content)
            raise (TooLong if failure.too_long else CallFailed)(failure.message)
        return answer_type.model_validate_json(content)

    def _ask_anew(self, kind: str, key: str, ask: Callable[[Model], Answer]) -> tuple[bool, str]:
        if self._model is None:
            raise NotRecorded(kind)
        started = time.monotonic()
        answer: Answer | _Failure
        try:
            answer = ask(self._model)
        except CallFailed as error:
            answer = _Failure(message=str(error), too_long=isinstance(error, TooLong))
        usage = answer if isinstance(answer, Usage) else Usage()
        spent = {
            "chat": {"model_calls": 1, "prompt_tokens": usage.prompt_tokens, "reply_tokens": usage.reply_tokens},
            "embed": {"embedding_calls": 1},
        }.get(kind, {})
        with self._database.transaction():
            failed, blob = isinstance(answer, _Failure), put_blob(self._database, canonical(answer))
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
                seconds=time.monotonic() - started,
            )
            self._database.count(spent, run=self._run_id)
        self.spent.update(spent)
        return failed, blob
