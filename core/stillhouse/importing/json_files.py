"""Streams the JSON values in a file, however it was saved. One bad line does not cost the others."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from stillhouse.importing import lines
from stillhouse.importing.files import File, decoded
from stillhouse.importing.lines import BLANK, TOO_LONG, Unreadable, Value, lines_of
from stillhouse.text.nesting import is_deeper

MAX_NESTING = 100
CHUNK_CHARACTERS = 500_000

_BETWEEN_VALUES = re.compile(f"[{BLANK},]*")
_TOO_DEEP = f"nested over {MAX_NESTING} deep, or holding too long a number; simplify the record"


class _Broken(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.problem = Unreadable(line, reason)


def read_values(source: File, *, is_document: bool) -> Iterator[Value | Unreadable]:
    """Read JSON Lines, or a document: an array of values, or values spread over several lines.

    A document is read through once before any of it is taken, so that a broken one is taken for lines or not at all.
    """
    with source.open_text() as file:
        start = file.read(4096).lstrip(BLANK)
        file.seek(0)
        if start.startswith("[") or re.match(r"\{[^\n]*(?<![}\s])\s*\n", start.replace("},", "}")):
            try:
                for _ in _texts(file):
                    pass
            except _Broken as broken:
                if is_document:
                    yield broken.problem
                    return
            else:
                file.seek(0)
                yield from (_parsed(number, text) for number, text in _texts(file))
                return
            file.seek(0)
        for number, line in enumerate(lines_of(file), 1):
            if line is None:
                yield Unreadable(number, TOO_LONG)
                continue
            text = line.strip(BLANK).removesuffix(",")
            if text:
                yield _parsed(number, text)


def _parsed(line: int, text: str) -> Value | Unreadable:
    try:
        decoded(text)
    except ValueError as error:
        return Unreadable(line, str(error))
    try:
        if is_deeper(text.encode(), MAX_NESTING):
            return Unreadable(line, _TOO_DEEP)
        return Value(line, json.loads(text, strict=False))
    except json.JSONDecodeError as error:
        return Unreadable(line, f"not valid JSON ({error.msg} at column {error.colno}); write one object a line")
    except (ValueError, RecursionError):
        return Unreadable(line, _TOO_DEEP)


def _texts(file: TextIO) -> Iterator[tuple[int, str]]:
    """The text of each value in a document, with its first line. Only one value and one chunk are held at a time."""
    decoder = json.JSONDecoder(strict=False)
    text = ""
    position = 0
    line = 1
    in_array = False
    is_last = False

    def move_to(end: int) -> None:
        nonlocal position, line
        line += text.count("\n", position, end)
        position = end

    while True:
        skipped = _BETWEEN_VALUES.match(text, position)
        move_to(skipped.end() if skipped else position)
        if text.startswith("]" if in_array else "[", position):
            in_array = not in_array
            move_to(position + 1)
            continue
        if position == len(text) and is_last:
            if in_array:
                raise _Broken(line, "not valid JSON (the array is not closed), so the file cannot be read")
            return
        try:
            end = decoder.raw_decode(text, position)[1]
        except json.JSONDecodeError as error:
            if is_last or (error.pos < len(text) - 20 and not error.msg.startswith("Unterminated")):
                move_to(error.pos)
                raise _Broken(line, f"not valid JSON ({error.msg}), so the file cannot be read") from None
        except (ValueError, RecursionError):
            raise _Broken(line, _TOO_DEEP) from None
        else:
            if end < len(text) - 20 or is_last:  # A number at a chunk's end may go on in the next.
                yield line, text[position:end]
                move_to(end)
                continue
        if len(text) - position > lines.MAX_RECORD_CHARACTERS:
            raise _Broken(line, TOO_LONG)
        more = file.read(CHUNK_CHARACTERS)
        text = text[position:] + more
        position = 0
        is_last = not more
