"""What both ends agree on: the queues, the closed kind of job, and how a worker shows that it lives."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.job import Job
from rq.serializers import JSONSerializer

from stillhouse.errors import BadInput
from stillhouse.store import Record, digest

PRESENCE_SECONDS = 15
CONNECT_SECONDS = 3

_PRESENCE = "stillhouse:worker:"


class Refused(Exception):
    """A job that is none of ours."""


class ClosedJob(Job):
    """RQ would import and call any name in a job, and call any address. Whoever can write to Redis gets neither."""

    functions: Mapping[str, Callable[..., object]] = {}

    @property
    def func(self) -> Callable[..., object]:
        if self.instance is not None or not isinstance(self.func_name, str) or self.func_name not in self.functions:
            raise Refused("The job names a function that is not a step.")
        return self.functions[self.func_name]

    @property
    def success_callback(self) -> None:
        return None

    @property
    def failure_callback(self) -> None:
        return None

    @property
    def stopped_callback(self) -> None:
        return None

    def send_webhooks(self, *arguments: Any, **options: Any) -> None:
        pass


class Presence(Record):
    digests: list[str]
    """Of the models that its server has. Empty while that server is away."""
    silence: str | None = None


class Unfit(Record):
    """Sent back in place of a transcript, if the worker's server can run no step at all."""

    why: str


def connect(url: str, *, reply_seconds: float) -> Redis:
    try:
        return Redis.from_url(
            url, socket_connect_timeout=CONNECT_SECONDS, socket_timeout=reply_seconds, retry=Retry(NoBackoff(), 1)
        )
    except ValueError as error:
        raise BadInput(
            "REDIS_URL is not an address. Write it like redis://stillhouse:PASSWORD@127.0.0.1:6379."
        ) from error


def queue_for(model_digest: str, redis: Redis, job_class: type[ClosedJob] = ClosedJob) -> Queue:
    """Each model has its own, so that a worker with other weights never takes a step."""
    return Queue(f"steps-{digest(model_digest)[:12]}", connection=redis, serializer=JSONSerializer, job_class=job_class)


def announce(redis: Redis, name: str, presence: Presence) -> None:
    """RQ's own heartbeat stops while a job runs, and would take a slow model's hours to lapse."""
    redis.set(_PRESENCE + name, presence.model_dump_json(), ex=PRESENCE_SECONDS)


def present(redis: Redis) -> dict[str, Presence]:
    found = {}
    for key in redis.scan_iter(f"{_PRESENCE}*", count=1000):
        try:
            found[key.decode(errors="replace").removeprefix(_PRESENCE)] = Presence.model_validate_json(
                redis.get(key) or b""
            )
        except ValidationError:
            continue  # It lapsed a moment ago.
    return found
