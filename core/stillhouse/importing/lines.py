"""What every reader shares: a file as text however it was saved, a line at a time, within the limits."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from stillhouse.store.files import decode_western, encoding_of

MAX_FILE_BYTES = 4_000_000_000
MAX_RECORD_CHARACTERS = 8_000_000

BLANK = " \t\r\n\ufeff\x00\x1a\u00a0"
NOT_UTF8 = "not UTF-8; save the file as UTF-8"
TOO_LONG = f"longer than {MAX_RECORD_CHARACTERS:,} characters; split it into several records"


@dataclass(frozen=True)
class Value:
    line: int
    value: object


@dataclass(frozen=True)
class Unreadable:
    line: int
    reason: str


def open_text(path: Path) -> TextIO:
    """Bytes that are not UTF-8 are kept for `recoded`, so that they spoil one record at most."""
    with path.open("rb") as raw:
        encoding = encoding_of(raw.read(4))
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    return path.open(encoding=encoding, errors="surrogateescape" if is_utf8 else "replace")


def lines_of(file: TextIO) -> Iterator[str | None]:
    """None stands for a line that is too long. It is never held whole."""
    while line := file.readline(MAX_RECORD_CHARACTERS + 1):
        is_too_long = len(line) > MAX_RECORD_CHARACTERS
        while is_too_long and line and not line.endswith("\n"):
            line = file.readline(MAX_RECORD_CHARACTERS)
        yield None if is_too_long else line


def recoded(text: str) -> str:
    """Text in which bytes were not UTF-8 is read as Windows-1252, where that is plausible. Raises UnicodeError."""
    try:
        text.encode()
    except UnicodeEncodeError:
        western = decode_western(text.encode(errors="surrogateescape"))
        if western is None:
            raise
        return western
    return text
