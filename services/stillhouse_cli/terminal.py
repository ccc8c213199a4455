"""All output goes through here, so that no stored text can drive the terminal."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TextIO

MOST_NAMED = 20


def show(result: object, lines: Iterable[str], *, as_json: bool, indent: int | None = 2) -> None:
    from pydantic_core import to_jsonable_python

    for line in [json.dumps(to_jsonable_python(result), indent=indent)] if as_json else lines:
        _write(line, sys.stdout)


def is_read_by_a_person(as_json: bool = False) -> bool:
    """A program, which may be another agent, is not handed an outsider's words unasked."""
    return sys.stdout.isatty() and not as_json


def warn(message: str) -> None:
    _write(message, sys.stderr)


def show_words(words: str) -> None:
    """A piece of a line."""
    _write(words, sys.stdout, end="")


def listed(counts: Mapping[str, int]) -> str:
    return (
        ", ".join(f"{name.replace('_', ' ').replace('.', ': ')} {count:,}" for name, count in counts.items()) or "none"
    )


def quoted(text: str, indent: str = "") -> Iterator[str]:
    """Every line is marked, so that stored text cannot pose as our own output."""
    return (f"{indent}| {line}" for line in text.splitlines())


def table(rows: Mapping[str, object]) -> Iterator[str]:
    width = max(map(len, rows), default=0)
    return (f"{name:<{width}}  {value}" for name, value in rows.items())


def sections(groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Each group that has any lines, under its title."""
    for title, lines in groups.items():
        if lines:
            yield f"\n{title}"
            yield from (f"  {line}" for line in lines)


def count_and_names(names: list[str]) -> str:
    shown = " ".join(names[:MOST_NAMED]) + (" ... (--json lists all)" if len(names) > MOST_NAMED else "")
    return f"{len(names):,}  {shown}".strip()


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A bar with the time left on a terminal, and plain lines in a log."""
    if not sys.stderr.isatty():
        yield ProgressLines()
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[left]}"),
    )
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=2) as bars:
        tasks: dict[str, progress.TaskID] = {}
        estimate = _TimeLeft()

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, left="")
            bars.update(tasks[stage], completed=done, total=total, left=estimate(done, total))

        yield update


class _TimeLeft:
    INSTANT_SECONDS = 0.2

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._first = 0

    def __call__(self, done: int, total: int) -> str:
        elapsed = time.monotonic() - self._started
        # A resumed run races through the steps that it had finished, and those say nothing about the rest.
        if done <= self._first or elapsed < self.INSTANT_SECONDS:
            self._started = time.monotonic()
            self._first = done
            return ""
        left = timedelta(seconds=round(elapsed / (done - self._first) * (total - done)))
        return f"about {left} left" if done < total else ""


class ProgressLines:
    SECONDS_BETWEEN_LINES = 5

    def __init__(self) -> None:
        self._estimate = _TimeLeft()
        self._printed = 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        left = self._estimate(done, total)
        if done in (0, total) or time.monotonic() - self._printed >= self.SECONDS_BETWEEN_LINES:
            self._printed = time.monotonic()
            warn(f"{stage}: {done}/{total}  {left}".strip())


def _write(text: str, stream: TextIO, end: str = "\n") -> None:
    from stillhouse.text import inert

    encoding = stream.encoding or "utf-8"
    print(inert(text).encode(encoding, "backslashreplace").decode(encoding), end=end, file=stream, flush=True)
