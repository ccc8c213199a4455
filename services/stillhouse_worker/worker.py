"""The worker. It has no home: a step comes as JSON, and what the model said goes back."""

import logging
import secrets
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from threading import Thread

from redis import AuthenticationError, RedisError
from rq import get_current_job
from rq.serializers import JSONSerializer
from rq.worker import SimpleWorker

from stillhouse.backends import Ollama, ServerUnfit
from stillhouse.errors import BadInput, Cancelled, ModelUnavailable, Notify
from stillhouse.llm import stopped_by
from stillhouse.pipelines import STEPS
from stillhouse.runs import Recorder, Transcript
from stillhouse.store import ModelSettings
from stillhouse_worker.queue import ClosedJob, Presence, Unfit, announce, connect, queue_for

BEAT_SECONDS = 3
ROUND_SECONDS = 15
RETRY_SECONDS = 1


class _Round(SimpleWorker):
    """Works until it has been idle for a while. It takes no commands through Redis, and leaves signals alone."""

    max_connection_wait_time = 2.0

    def subscribe(self) -> None:
        pass

    def _install_signal_handlers(self) -> None:
        pass

    def end_after_this_job(self) -> None:
        self._stop_requested = True


class StepWorker:
    def __init__(self, redis_url: str, settings: ModelSettings, notify: Notify, health_file: Path | None) -> None:
        self._redis = connect(redis_url, reply_seconds=ROUND_SECONDS * 2)
        self._settings = settings
        self._notify = notify
        self._health_file = health_file
        self._name = secrets.token_hex(6)
        self._digests: list[str] = []
        self._round: _Round | None = None
        self._state = ""
        self._silence: str | None = None

    def run(self) -> None:
        """Until the process is ended. That is safe at any moment, since the home sends a lost step again."""
        functions_ = {name: partial(self._perform, name) for name in STEPS}

        class StepJob(ClosedJob):
            functions = functions_

        logging.getLogger("rq").setLevel(logging.WARNING)
        Ollama(self._settings)  # An address that is not trusted is refused now, rather than waited for.
        Thread(target=self._beat, daemon=True).start()
        while True:
            try:
                self._work(StepJob)
            except AuthenticationError as error:
                raise BadInput("Redis refused the password. Check REDIS_URL.") from error
            except (RedisError, ModelUnavailable) as error:
                self._say(f"Waiting. {error}")
                time.sleep(RETRY_SECONDS)

    def _work(self, job_class: type[ClosedJob]) -> None:
        self._redis.ping()
        self._look_at_models()
        announce(self._redis, self._name, Presence(digests=self._digests))
        self._say(f"Ready for steps, with the {len(self._digests)} model(s) at {self._settings.base_url}.")
        self._round = _Round(
            [queue_for(digest, self._redis, job_class) for digest in self._digests],
            name=f"{self._name}-{secrets.token_hex(4)}",
            connection=self._redis,
            serializer=JSONSerializer,
            job_class=job_class,
            worker_ttl=ROUND_SECONDS * 2,
            log_job_description=False,
        )
        self._round.work(max_idle_time=ROUND_SECONDS, logging_level="WARNING")

    def _look_at_models(self) -> None:
        found: list[str] = []
        try:
            with closing(Ollama(self._settings.model_copy(update={"retries": 0}))) as server:
                found = server.digests()
        finally:
            self._digests = found
        if not found:
            raise ModelUnavailable("Ollama has no model yet. Pull the one that the home uses.")

    def _perform(self, name: str, step_json: str, timeout_seconds: float) -> str | None:
        """None gives the step back untried."""
        job = get_current_job()

        def unless_recalled() -> None:
            with suppress(RedisError):  # The home may still want it.
                if job and not self._redis.exists(job.key):
                    raise Cancelled

        with suppress(Cancelled), stopped_by(unless_recalled):
            return self._transcribe(name, step_json, timeout_seconds)
        self._notify(f"Broke off a {name} step, which the home has taken back.")
        return None

    def _note_silence(self, note: str) -> None:
        self._silence = note

    def _transcribe(self, name: str, step_json: str, timeout_seconds: float) -> str | None:
        kind = STEPS[name]
        step = kind.step_type.model_validate_json(step_json)
        settings = self._settings.model_copy(update={"timeout_seconds": timeout_seconds})
        with closing(Ollama(settings, self._note_silence)) as server:
            try:
                digest = server.describe(step.task.model.name).digest
                if digest == step.task.model.digest:
                    recorder = Recorder(server)
                    kind.perform(step, recorder)
                    self._notify(f"Finished a {name} step.")
                    return Transcript(model_digest=digest, calls=recorder.calls).model_dump_json()
                self._digests = []  # The model was replaced since this round began. The next one looks again.
            except ServerUnfit as error:
                self._notify(str(error))
                return Unfit(why=str(error)).model_dump_json()
            except ModelUnavailable as error:
                with suppress(ModelUnavailable):
                    self._look_at_models()  # If the server answers this, the step itself is the trouble.
                    return Transcript(model_digest=step.task.model.digest, failure=str(error)).model_dump_json()
        announce(self._redis, self._name, Presence(digests=[]))
        if self._round:
            self._round.end_after_this_job()
        return None

    def _beat(self) -> None:
        while True:
            with suppress(RedisError, OSError):
                silence, self._silence = self._silence, None  # A call that is still silent renews it.
                announce(self._redis, self._name, Presence(digests=self._digests, silence=silence))
                if self._health_file:
                    self._health_file.touch()
            time.sleep(BEAT_SECONDS)

    def _say(self, state: str) -> None:
        if state != self._state:
            self._notify(state)
        self._state = state
