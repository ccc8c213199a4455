"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the units done and the units in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass
