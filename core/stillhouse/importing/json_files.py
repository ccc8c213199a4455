"""Streams the JSON values in a file, however it was saved. One bad line does not cost the others."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace

from stillhouse.importing.files import File
from stillhouse.importing.lines import BAD_BYTES, BLANK, MAX_RECORD_CHARACTERS, TOO_LONG, Unreadable, Value, lines_of
from stillhouse.text.nesting import is_deeper

MAX_NESTING = 100
CHUNK_CHARACTERS = 100_000
DAMAGED = object()
"""In place of a value that has bytes of another encoding."""

_BAD_BYTE = "\uffff"  # No text has it.
_TOO_DEEP = f"nested over {MAX_NESTING} deep, or holding too long a number; simplify the record"
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
# Programs write these, and ijson misreads or refuses them: half of an emoji, and a field that is NaN or past 64 bits.
_HALF_A_PAIR = re.compile(rb"\\(?:(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)|u[dD][89a-fA-F]..)")
_ODD_NUMBER = re.compile(rb'":(?<=\w":) ?(?:NaN|-?Infinity|(-?\d{19,}+)(?![.eE]))')


def read_values(source: File, *, is_document: bool) -> Iterator[Value | Unreadable]:
    """Read JSON Lines, or a document: an array of values, or values spread over several lines.

    A document is read through once before any of it is taken, so that a broken one is taken for lines or not at all.
    """
    with source.open_text() as file:
        start = file.read(4096).lstrip(BLANK)
    is_array = start.startswith("[")
    if is_array or re.match(r"\{[^\n]*(?<![}\s])\s*\n", start.replace("},", "}")):
        lines = first_lines(source, is_array=is_array)
        if isinstance(lines, list):
            for first, value in zip(lines, values_at(source, "item" if is_array else ""), strict=False):
                yield Unreadable(first, BAD_BYTES) if value is DAMAGED else Value(first, value)
            return
        if is_document:
            yield lines
            return
    with source.open_text() as file:
        for number, line in enumerate(lines_of(file), 1):
            if line is None:
                yield Unreadable(number, TOO_LONG)
                continue
            text = line.strip(BLANK).removesuffix(",")
            if text:
                yield _parsed(number, text)


def first_lines(source: File, *, is_array: bool, longest: int = MAX_RECORD_CHARACTERS) -> list[int] | Unreadable:
    """Where each value of a document begins, or why it cannot be read. ijson counts no lines, and has no limits."""
    import ijson

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True, multiple_values=True)
    lines = []
    line = 1
    depth = size = 0
    try:
        for piece in _pieces(source):
            parser.send(piece)
            for event, _ in events:
                if depth <= is_array:
                    if depth < is_array and event != "start_array":
                        raise ijson.JSONError("something follows the array")
                    if depth == is_array and event != "end_array":
                        lines.append(line)
                        size = 0
                if event in _STEPS:
                    depth += _STEPS[event]
                    if depth > MAX_NESTING:
                        return Unreadable(line, _TOO_DEEP)
            events.clear()
            size += len(piece)
            if size > longest:
                return Unreadable(line, TOO_LONG)
            line += piece.endswith(b"\n")
        parser.close()
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0].rpartition("error: ")[2][:80]  # The next line quotes the file.
        return Unreadable(line, f"not valid JSON ({cause}), so the file cannot be read")
    return lines


def values_at(source: File, prefix: str) -> Iterator[object]:
    """Only for a document that `first_lines` has passed."""
    import ijson

    is_damaged = False

    def read(size: int) -> bytes:
        nonlocal is_damaged
        chunk = next(chunks, b"") if size else b""
        is_damaged = is_damaged or _BAD_BYTE.encode() in chunk
        return chunk

    chunks = _chunks(source)
    for value in ijson.items(SimpleNamespace(read=read), prefix, use_float=True, multiple_values=True):
        yield DAMAGED if is_damaged and _BAD_BYTE in json.dumps(value, ensure_ascii=False) else value


def _pieces(source: File) -> Iterator[bytes]:
    """Lines, or parts of a long one, since the parser holds all of a piece's events at once."""
    for chunk in _chunks(source):
        yield from iter(partial(io.BytesIO(chunk).readline, CHUNK_CHARACTERS), b"")


def _chunks(source: File) -> Iterator[bytes]:
    """In UTF-8. Each is cut before a comma, and so not within an escape or a field's number."""
    with source.open_text() as file:
        text = file.read(CHUNK_CHARACTERS).lstrip(BLANK.replace("\n", ""))
        while more := file.read(CHUNK_CHARACTERS):
            text += more
            end = text.rfind(",") if len(text) < MAX_RECORD_CHARACTERS else len(text)
            if end > 0:
                yield _mended(text[:end])
                text = text[end:]
        yield _mended(re.sub(r",(\s*\])\Z", r"\1", text.rstrip(BLANK)) + " ")


def _mended(text: str) -> bytes:
    try:
        raw = text.encode()
    except UnicodeError:
        raw = re.sub("[\ud800-\udfff]", _BAD_BYTE, text).encode()
    paired = _HALF_A_PAIR.sub(lambda found: found[0] if found[1] else rb"\ufffd", raw)
    return _ODD_NUMBER.sub(lambda found: b'":"%s"' % found[1] if found[1] else b'":null', paired)


def _parsed(line: int, text: str) -> Value | Unreadable:
    try:
        if is_deeper(text.encode(), MAX_NESTING):
            return Unreadable(line, _TOO_DEEP)
        return Value(line, json.loads(text, strict=False))
    except UnicodeError:
        return Unreadable(line, BAD_BYTES)
    except json.JSONDecodeError as error:
        return Unreadable(line, f"not valid JSON ({error.msg} at column {error.colno}); write one object a line")
    except (ValueError, RecursionError):
        return Unreadable(line, _TOO_DEEP)
