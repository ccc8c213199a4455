"""What the readers of records share: a file a line at a time, within the limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

MAX_FILE_BYTES = 4_000_000_000
MAX_RECORD_CHARACTERS = 8_000_000

BLANK = " \t\r\n\ufeff\x00\x1a\u00a0"
BAD_BYTES = "some bytes are not of its encoding; save it as UTF-8, or give --encoding"
TOO_LONG = f"longer than {MAX_RECORD_CHARACTERS:,} characters; split it into several records"


@dataclass(frozen=True)
class Value:
    line: int
    value: object


@dataclass(frozen=True)
class Unreadable:
    line: int
    reason: str


def lines_of(file: TextIO) -> Iterator[str | None]:
    """None stands for a line that is too long. It is never held whole."""
    while line := file.readline(MAX_RECORD_CHARACTERS + 1):
        is_too_long = len(line) > MAX_RECORD_CHARACTERS
        while is_too_long and line and not line.endswith("\n"):
            line = file.readline(MAX_RECORD_CHARACTERS)
        yield None if is_too_long else line
