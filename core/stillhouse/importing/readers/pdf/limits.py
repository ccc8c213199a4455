"""PDFium unpacks whatever it is given, and ends the process if memory runs out. So a file is weighed first."""

import base64
import re
import zlib
from collections import Counter
from contextlib import suppress

MAX_BYTES = 200_000_000
MAX_PAGES = 5000
MAX_CHARACTERS = 20_000_000
MAX_PAGE_CHARACTERS = 200_000
MAX_SHAPES = 300_000
MAX_STREAM_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_DRAWING_BYTES = 10_000_000
"""On one page. A form counts each time that it is drawn, and text eight times, as it needs more room."""
MAX_NESTING = 40

_STREAM = re.compile(rb">>\s*stream[ \t]*\r?\n?")
_NUMBER = re.compile(rb"(\d{1,10})\s+\d{1,5}\s+$")
_FILTER = re.compile(rb"/(Fl|A85|ASCII85)(?:ateDecode|Decode)?\b")
_NEVER_UNPACKED = re.compile(rb"/Subtype\s*/Image|/Type\s*/EmbeddedFile")
_NAMED = re.compile(rb"/([^\s/<>\[\]()]{1,127})\s+(\d{1,10})\s+\d{1,5}\s+R")
_CONTENTS = re.compile(rb"/Contents\s+\d+\s+\d+\s+R|\[(?:\s*+\d++\s++\d++\s++R)++")
_REFERENCE = re.compile(rb"(\d+)\s+\d+\s+R")
_STRING = re.compile(rb"\([^()]*+\)|<[\s0-9A-Fa-f]++>")
_DRAWN = re.compile(rb"/([^\s/<>\[\]()]{1,127})\s+Do\b")


class TooFull(Exception):
    """A page has too many characters or shapes. The others can still be read."""


def weigh(data: bytes) -> None:
    """Raises ValueError."""
    sizes: dict[bytes, int] = {}
    draws: dict[bytes, Counter[bytes]] = {}
    listings = []
    unpacked = end = 0
    while stream := _STREAM.search(data, end):
        listings.append(data[end : stream.start()])
        before, _, head = listings[-1].rpartition(b"obj")
        end = data.find(b"endstream", stream.end()) % (len(data) + 1)
        if _NEVER_UNPACKED.search(head):
            continue
        content = _unpacked(data[stream.end() : end], head)
        unpacked += len(content)
        if len(content) > MAX_STREAM_BYTES or unpacked > MAX_UNPACKED_BYTES:
            raise ValueError("unpacks to far more than its pages can show; print it to a new PDF, or split it")
        number = _NUMBER.search(before[-30:])
        if b"/ObjStm" in head:
            listings.append(content)
        elif number:
            strings = _STRING.findall(content) if b"BT" in content else ()
            sizes[number[1]] = len(content) + 7 * sum(map(len, strings))
            draws[number[1]] = Counter(_DRAWN.findall(content) if b"Do" in content else ())
    listings.append(data[end:])
    weights = _with_forms(sizes, draws, listings)
    for contents in (it for listing in listings for it in _CONTENTS.findall(listing)):
        if sum(weights.get(number, 0) for number in _REFERENCE.findall(contents)) > MAX_DRAWING_BYTES:
            raise ValueError(f"has a page of over {MAX_DRAWING_BYTES:,} bytes of drawing; save a copy without it")


def _unpacked(content: bytes, head: bytes) -> bytes:
    """PDFium reads as much of a damaged stream as it can, so a wrong checksum must not end the count."""
    for name in _FILTER.findall(head):
        with suppress(zlib.error, ValueError):
            if name == b"Fl":
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(content[2:], MAX_STREAM_BYTES + 1)
            else:
                content = base64.a85decode(content.partition(b"~")[0])
    return content


def _with_forms(sizes: dict[bytes, int], draws: dict[bytes, Counter[bytes]], listings: list[bytes]) -> dict[bytes, int]:
    """Pages may use one name for different forms. The lightest is taken, so that no sound file is refused."""
    forms: dict[bytes, set[bytes]] = {name: set() for names in draws.values() for name in names}
    for listing in listings if forms else ():
        for name, number in _NAMED.findall(listing):
            if name in forms:
                forms[name].add(number)
    weights = sizes
    for _ in range(MAX_NESTING):
        named = {name: min((weights.get(it, 0) for it in numbers), default=0) for name, numbers in forms.items()}
        deeper = {it: sizes[it] + sum(named[name] * times for name, times in draws[it].items()) for it in sizes}
        if deeper == weights:
            break
        weights = deeper
    return weights
