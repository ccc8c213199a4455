"""Hands steps to the workers, one for each that lives, and brings their transcripts back in plan order.

Redis is trusted with nothing: whatever goes missing there is sent again.
"""

import time
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError
from redis import AuthenticationError, Redis, RedisError
from rq.exceptions import NoSuchJobError
from rq.job import Job, JobStatus
from rq.serializers import JSONSerializer

from stillhouse.errors import BadInput, Cancelled, ModelUnavailable
from stillhouse.llm import raise_if_stopped
from stillhouse.runs import Background, Priority, Step, Transcript
from stillhouse.store import digest
from stillhouse.text import one_line
from stillhouse_worker.queue import ClosedJob, Presence, Unfit, connect, present, queue_for

POLL_SECONDS = 0.05
SAY_AFTER_SECONDS = 3
GIVE_UP_SECONDS = 30
LOST_AFTER_SECONDS = 10
MOST_FAILURES = 3
CALLS_IN_A_STEP = 30  # Splits, repairs and retries. Each call has its own time-out, so this is only a last resort.
KEEP_SECONDS = 3600

_RETURNED = TypeAdapter[Transcript | Unfit](Transcript | Unfit)


class RedisWorkers:
    def __init__(self, url: str) -> None:
        self._redis = connect(url, reply_seconds=10)

    def close(self) -> None:
        self._redis.close()

    def count(self) -> int | None:
        try:
            return len(present(self._redis))
        except RedisError:
            return None

    def silent_calls(self) -> list[str]:
        try:
            silences = [presence.silence for presence in present(self._redis).values()]
        except RedisError:
            return []
        return [f"On a worker: {one_line(silence)[:400]}" for silence in silences if silence]

    def transcripts(self, name: str, steps: Sequence[Step], background: Background) -> Generator[Transcript]:
        orders = [_Order(step) for step in steps]
        dispatch = _Dispatch(self._redis, name, background, steps[0].task.model.digest, deque(orders))
        try:
            for order in orders:
                dispatch.turn()
                while order.transcript is None:
                    time.sleep(POLL_SECONDS)
                    dispatch.turn()
                yield order.transcript
                dispatch.forget(order)  # Only now is it in the journal.
        except (Cancelled, KeyboardInterrupt):
            with suppress(RedisError):
                dispatch.recall()
            raise
        finally:
            dispatch.withdraw()


@dataclass(eq=False)
class _Order:
    step: Step
    sendings: int = 0
    job_id: str = ""
    seen_at: float = 0
    counts: Counter[str] = field(default_factory=Counter)
    transcript: Transcript | None = None


@dataclass(eq=False)
class _Dispatch:
    redis: Redis
    name: str
    background: Background
    model_digest: str
    waiting: deque[_Order]
    sent: list[_Order] = field(default_factory=list)
    stalled_since: float | None = None
    said: str = ""

    def __post_init__(self) -> None:
        self.queue = queue_for(self.model_digest, self.redis)

    def turn(self) -> None:
        raise_if_stopped()
        try:
            workers = present(self.redis)
            for order in list(self.sent):
                self._look_at(order, workers)
            if self.sent and not self.background.admission.is_clear(Priority.BACKGROUND):
                self.recall()
            able = sum(self.model_digest in presence.digests for presence in workers.values())
            while self.waiting and len(self.sent) < able and self._is_admitted():
                self._send(self.waiting[0], able)
                self.sent.append(self.waiting.popleft())
            self._note_stall(None if able or not (self.waiting or self.sent) else self._why_none(workers))
        except AuthenticationError as error:
            raise BadInput("Redis refused the password. Check REDIS_URL.") from error
        except RedisError:
            self._note_stall("Redis does not answer. Start it, or check REDIS_URL.")
        self.background.admission.note(self, in_flight=bool(self.sent))

    def forget(self, order: _Order) -> None:
        with suppress(RedisError):
            job = self._job(order)
            if job:
                job.delete()

    def recall(self) -> None:
        """A worker breaks off a step whose job has gone."""
        for order in reversed(list(self.sent)):
            self._again(order, None)

    def withdraw(self) -> None:
        """Steps that have begun are left, for a resumed run to collect."""
        self.background.admission.note(self, in_flight=False)
        with suppress(RedisError):
            for job in filter(None, map(self._job, self.sent)):
                if job.get_status(refresh=False) == JobStatus.QUEUED:
                    job.delete()

    def _is_admitted(self) -> bool:
        is_clear = self.background.admission.is_clear(Priority.BACKGROUND)
        if not is_clear:
            self.waiting[0].counts["steps.held_back"] = 1
        return is_clear

    def _send(self, order: _Order, able: int) -> None:
        # The id follows from the step, so a home that restarts finds the work that was done meanwhile.
        order.job_id = f"{digest(order.step)[:32]}-{order.sendings}"
        order.seen_at = time.monotonic()
        seconds = self.background.timeout_seconds * able  # Workers that share a model server wait for each other.
        if self._job(order) is None:
            self.queue.enqueue_call(
                self.name,
                args=(order.step.model_dump_json(), seconds),
                job_id=order.job_id,
                description=self.name,
                timeout=int(seconds * CALLS_IN_A_STEP) + 1,
                result_ttl=KEEP_SECONDS,
                failure_ttl=KEEP_SECONDS,
            )
        order.sendings += 1

    def _job(self, order: _Order) -> Job | None:
        try:
            return ClosedJob.fetch(order.job_id, self.redis, serializer=JSONSerializer)
        except (NoSuchJobError, ValueError, KeyError):
            return None

    def _look_at(self, order: _Order, workers: dict[str, Presence]) -> None:
        # Two fields, since fetching the job would bring its whole text each time.
        fields = self.redis.hmget(Job.key_for(order.job_id), ["status", "worker_name"])
        status, worker = (value.decode(errors="replace") if isinstance(value, bytes) else "" for value in fields)
        if status == JobStatus.FINISHED:
            self._collect(order)
        elif status == JobStatus.FAILED:
            self._again(order, "A worker could not run it. Its log says why.")
        elif status == JobStatus.STARTED and worker.partition("-")[0] not in workers:
            self._again(order, "Its worker died each time.")
        elif status == JobStatus.STARTED or self.queue.get_job_position(order.job_id) is not None:
            order.seen_at = time.monotonic()
        elif not status or time.monotonic() - order.seen_at > LOST_AFTER_SECONDS:  # Wiped, or taken and never begun.
            self._again(order, None)

    def _collect(self, order: _Order) -> None:
        try:
            job = self._job(order)
            returned = None if job is None else job.return_value()
            if returned is None:
                self._again(order, None)
                return
            transcript = _RETURNED.validate_json(returned)
        except (ValidationError, ValueError, RecursionError):
            self._again(order, "A worker sent back something that is not a transcript.")
            return
        if isinstance(transcript, Unfit):
            self._again(order, None)  # Or the resumed run would collect this same answer.
            raise ModelUnavailable(f"On a worker: {one_line(transcript.why)[:600]} The run is kept, and resumes.")
        if transcript.model_digest != self.model_digest:
            self._again(order, "A worker answered from a model with another digest, which is refused.")
        elif transcript.failure:
            self._again(order, one_line(transcript.failure)[:400])
        else:
            self.sent.remove(order)
            order.transcript = transcript.model_copy(update={"counts": dict(order.counts, **{"steps.by_workers": 1})})

    def _again(self, order: _Order, failure: str | None) -> None:
        """With no `failure` the step is not to blame, and may be sent any number of times."""
        self.forget(order)
        self.sent.remove(order)
        order.counts["steps.failed_tries" if failure else "steps.sent_again"] += 1
        if order.counts["steps.failed_tries"] < MOST_FAILURES:
            self.waiting.appendleft(order)
            return
        reason = f"The step was set aside after {MOST_FAILURES} tries. {failure}"
        counts = dict(order.counts, **{"steps.set_aside": 1})
        order.transcript = Transcript(model_digest=self.model_digest, failure=reason, counts=counts)

    def _why_none(self, workers: dict[str, Presence]) -> str:
        if not workers:
            return "No worker is connected. Start one with `stillhouse worker` or `docker compose up -d worker`."
        if not any(presence.digests for presence in workers.values()):
            return "No worker can reach its Ollama. Start it, and check the workers' logs."
        return f"No worker has the home's model, with the digest {self.model_digest[:12]}. Pull the same one for each."

    def _note_stall(self, why: str | None) -> None:
        if why is None:
            self.stalled_since = None
            self.said = ""
            return
        self.stalled_since = self.stalled_since or time.monotonic()
        stalled = time.monotonic() - self.stalled_since
        if stalled >= GIVE_UP_SECONDS:
            raise ModelUnavailable(f"{why} The run is kept, and resumes.")
        if stalled >= SAY_AFTER_SECONDS and why != self.said:
            self.background.notify(f"Waiting. {why}")
            self.said = why
