"""How deeply JSON is nested, found without parsing it."""

from itertools import accumulate

_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def is_deeper(json: bytes, most: int) -> bool:
    if json.count(b"[") + json.count(b"{") <= most:
        return False
    outside_strings = b"".join(json.replace(b"\\\\", b"").replace(b'\\"', b"").split(b'"')[::2])
    steps = (1 if byte in b"[{" else -1 for byte in outside_strings.translate(None, _NOT_BRACKETS))
    return any(depth > most for depth in accumulate(steps))
