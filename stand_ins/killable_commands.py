"""Real `stillhouse` commands in child processes, which can be killed at a chosen point of their work.

The children are forked from one process that has done the imports, since those take longer than the commands.
"""

import gc
import io
import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import traceback
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

HUNG_SECONDS = 120


@dataclass
class Ended:
    results: list[dict]
    """The `code`, `stdout` and `stderr` of each command that finished."""
    points: list[tuple[str, int]]
    """Those that it came to, each as its kind and its number among that kind."""
    was_killed: bool


class Children:
    def __init__(self):
        command, pipe = [sys.executable, "-m", __name__], subprocess.PIPE
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # A process with threads cannot fork safely.
        self._parent = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment, cwd=Path(__file__).parents[1]
        )

    def close(self):
        self._parent.communicate()

    def start(self, commands, environment, clock_file, *, watched=None, fatal=None, largest_file=None):
        """One child runs all the commands. Points are counted in those named `watched`, and it dies at `fatal`."""
        commands = [list(map(str, command)) for command in commands]
        return self._ask(start=[commands, environment, str(clock_file), watched, fatal, largest_file])

    def wait(self, child, *, stop=False):
        code, events = self._ask(wait=child, stop=stop)
        assert code in (0, -signal.SIGKILL, -signal.SIGTERM), f"the child ended with {code}"
        results = [event for event in events if isinstance(event, dict)]
        return Ended(results, [tuple(event) for event in events if isinstance(event, list)], code == -signal.SIGKILL)

    def _ask(self, **request):
        print(json.dumps(request), file=self._parent.stdin, flush=True)
        return json.loads(self._parent.stdout.readline())


def _watch(point):
    """Put a point before and after each thing that changes the disk or asks the model."""
    import httpx

    def surround(owner, name, kind):
        def call(*arguments, real=getattr(owner, name), **options):  # noqa: B008
            point(f"before {kind}")
            result = real(*arguments, **options)
            point(f"after {kind}")
            return result

        setattr(owner, name, call)

    class Connection(sqlite3.Connection):
        def execute(self, sql, *parameters):
            if sql.startswith(("INSERT", "UPDATE", "DELETE", "COMMIT")):
                point("before commit" if sql == "COMMIT" else "before statement")
            cursor = super().execute(sql, *parameters)
            if sql == "COMMIT":
                point("after commit")
            return cursor

    connect = sqlite3.connect
    sqlite3.connect = lambda *arguments, **options: connect(*arguments, **options, factory=Connection)
    for name, kind in {"fsync": "fsync", "replace": "rename", "unlink": "unlink"}.items():
        surround(os, name, kind)
    surround(httpx.HTTPTransport, "handle_request", "request")


def _live(tell, commands, environment, clock_file, watched, fatal, largest_file):
    from stillhouse import store
    from stillhouse.store import records
    from stillhouse_cli import app

    signal.alarm(HUNG_SECONDS)
    os.environ.clear()
    os.environ.update(environment)
    records.utc_now = lambda: datetime.fromisoformat(Path(clock_file).read_text())
    store.utc_now = records.utc_now  # The commands take it from the front door.
    if largest_file is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    seen = Counter()

    def point(kind):
        # A server's own threads write when they please, so only its requests have points that can be found again.
        if command[0] == watched and (watched != "serve" or "AnyIO" in threading.current_thread().name):
            seen[kind] += 1
            tell([kind, seen[kind]])
            if [kind, seen[kind]] == fatal:
                os.kill(os.getpid(), signal.SIGKILL)

    _watch(point)
    for command in commands:
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            try:
                app(command, prog_name="stillhouse")
            except SystemExit as ending:
                code = ending.code
            except Exception:
                code = 1
                traceback.print_exc()
        tell({"code": code, "stdout": stdout.getvalue(), "stderr": stderr.getvalue()})


def _warm_up():
    import stillhouse_cli  # noqa: F401
    from stillhouse.store.records import Record

    kinds = [Record]
    for kind in kinds:
        kinds += kind.__subclasses__()
        kind.model_rebuild(raise_errors=False)
    gc.freeze()


def _fork_on_request():
    pipes = {}
    for request in map(json.loads, sys.stdin):
        if "start" in request:
            reading, writing = os.pipe()
            if (reply := os.fork()) == 0:
                try:
                    _live(lambda event, to=writing: os.write(to, json.dumps(event).encode() + b"\n"), *request["start"])
                    os._exit(0)
                finally:
                    os._exit(1)
            os.close(writing)
            pipes[reply] = reading
        else:
            if request["stop"]:
                os.kill(request["wait"], signal.SIGTERM)
            with os.fdopen(pipes.pop(request["wait"])) as pipe:
                events = list(map(json.loads, pipe))
            reply = os.waitstatus_to_exitcode(os.waitpid(request["wait"], 0)[1]), events
        print(json.dumps(reply), flush=True)
    for child in pipes:  # A failed check left it behind.
        os.kill(child, signal.SIGKILL)


if __name__ == "__main__":
    _warm_up()
    _fork_on_request()
