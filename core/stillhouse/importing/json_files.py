"""Streams the JSON values in a file, however it was saved. One bad line does not cost the others."""

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from stillhouse.store.files import decode_western, encoding_of

MAX_LINE_CHARACTERS = 8_000_000
MAX_DOCUMENT_BYTES = 256_000_000

_BLANK = " \t\r\n\ufeff\x00\x1a\u00a0"


@dataclass(frozen=True)
class Value:
    line: int
    value: object


@dataclass(frozen=True)
class Unreadable:
    line: int
    reason: str


def read_values(path: Path) -> Iterator[Value | Unreadable]:
    """Read JSON Lines, or a document: an array of values, or values spread over several lines."""
    with path.open("rb") as raw:
        encoding = encoding_of(raw.read(4))
    is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    with path.open(encoding=encoding, errors="surrogateescape" if is_utf8 else "replace") as file:
        start = file.read(4096).lstrip(_BLANK)
        file.seek(0)
        if start.startswith(("[", "{\n")) and path.stat().st_size <= MAX_DOCUMENT_BYTES:
            try:
                yield from list(_document(_recoded(file.read())))
                return
            except json.JSONDecodeError as error:
                if path.suffix.lower() == ".json":
                    yield Unreadable(error.lineno, f"not valid JSON ({error.msg}), so the file cannot be read")
                    return
            except (ValueError, RecursionError):
                pass
            file.seek(0)
        yield from _lines(file)


def _lines(file: TextIO) -> Iterator[Value | Unreadable]:
    number = 0
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_LINE_CHARACTERS:
            while line and not line.endswith("\n"):
                line = file.readline(MAX_LINE_CHARACTERS)
            yield Unreadable(number, f"longer than {MAX_LINE_CHARACTERS:,} characters; split it into several records")
        elif text := line.strip(_BLANK).removesuffix(","):
            try:
                yield Value(number, json.loads(_recoded(text), strict=False))
            except json.JSONDecodeError as error:
                yield Unreadable(
                    number, f"not valid JSON ({error.msg} at column {error.colno}); write one object a line"
                )
            except UnicodeError:
                yield Unreadable(number, "not UTF-8; save the file as UTF-8")
            except (ValueError, RecursionError):
                yield Unreadable(number, "nested too deeply, or holding too long a number; simplify the record")


def _document(text: str) -> Iterator[Value]:
    decoder, text = json.JSONDecoder(strict=False), text.rstrip(_BLANK)
    position, line, counted, in_array = 0, 1, 0, False
    while position < len(text):
        character = text[position]
        if character in _BLANK or character == "," or character == ("]" if in_array else "["):
            in_array ^= character in "[]"
            position += 1
            continue
        line, counted = line + text.count("\n", counted, position), position
        value, position = decoder.raw_decode(text, position)
        yield Value(line, value)
    if in_array:
        raise json.JSONDecodeError("the array is not closed", text, position)


def _recoded(text: str) -> str:
    """Text in which bytes were not UTF-8 is read as Windows-1252, where that is plausible."""
    try:
        text.encode()
    except UnicodeEncodeError:
        if (western := decode_western(text.encode(errors="surrogateescape"))) is None:
            raise
        return western
    return text
