"""A real Redis and real worker processes on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis, RedisError

from deploy import conda_forge, first_start
from deploy.local_ollama import free_port
from stand_ins.api_server import until


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def redis_server():
    """With the access rules that Compose gives it, and a second user who may wipe it. Yields the URL."""
    port = free_port()
    with TemporaryDirectory() as folder:
        settings = first_start.REDIS_SETTINGS.format(password="for-this-test").replace("/data", folder)
        Path(folder, "conf").write_text(f"{settings}bind 127.0.0.1\nport {port}\nuser admin on >admin ~* +@all\n")
        with running(conda_forge.program("redis-server", ">=7"), Path(folder, "conf"), stdout=subprocess.DEVNULL):
            url = f"redis://stillhouse:for-this-test@127.0.0.1:{port}"

            def answers():
                with suppress(RedisError), Redis.from_url(url) as redis:
                    return redis.ping()

            until(answers)
            yield url


def worker(redis_url, ollama_url):
    environment = {"PATH": os.environ["PATH"], "REDIS_URL": redis_url, "OLLAMA_BASE_URL": ollama_url}
    return running(Path(sys.executable).with_name("stillhouse"), "worker", env=environment, stderr=subprocess.DEVNULL)
