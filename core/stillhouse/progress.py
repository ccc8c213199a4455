"""How long work tells its caller where it is."""

from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the units done and the units in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def counted(progress: Progress, stage: str, steps: range) -> Iterator[int]:
    for done, step in enumerate(steps):
        progress(stage, done, len(steps))
        yield step
    if steps:
        progress(stage, len(steps), len(steps))
