"""Reads messages from the keyboard. A paste is part of one message, however many lines it has."""

import os
import re
import select
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO

BUFFER_BYTES = 65_536
PASTE_PAUSE_SECONDS = 0.05
"""Nobody types another key this soon after Enter."""

_MARK_PASTES, _STOP_MARKING = "\x1b[?2004h", "\x1b[?2004l"
_BEGINS, _ENDS = "\x1b[200~", "\x1b[201~"
_PASTE = re.compile(f"{re.escape(_BEGINS)}(.*){re.escape(_ENDS)}", re.DOTALL)
_LOCAL_MODES = 3


def messages() -> Iterator[str]:
    """Until the input ends. From a pipe or a file, each line is one."""
    if not sys.stdin.isatty():
        yield from (line.decode(sys.stdin.encoding, "replace").strip() for line in sys.stdin.buffer)
        return
    with FileIO(sys.stdin.fileno(), closefd=False) as terminal:  # A buffer would hide what has arrived.
        while entered := _entered(terminal):
            yield _with_paste_quoted(entered).strip()


def _with_paste_quoted(entered: str) -> str:
    from stillhouse.text import as_quotation

    marked = _PASTE.search(entered)
    before, pasted, after = _PASTE.split(entered) if marked else ("", entered, "")
    pasted = pasted.replace(_BEGINS, "").replace(_ENDS, "")
    is_a_command = bool(marked) and not before.strip() and pasted.lstrip().startswith("/")
    if before.lower().startswith("/better ") or not (is_a_command or "\n" in pasted.strip()):
        return before + pasted + after
    return "\n".join([before, as_quotation(pasted.strip()), after])


def _entered(terminal: FileIO) -> str:
    """All up to an Enter that was no part of a paste."""
    # Without ECHOCTL the terminal hides its own marks around a paste.
    with _without(terminal, termios.ECHOCTL), _marking_pastes():
        print("> ", end="", file=sys.stderr, flush=True)
        entered = b""
        while line := terminal.read(BUFFER_BYTES):
            entered += line + _following_at_once(terminal)
            if entered.endswith(b"\n") and entered.rfind(_BEGINS.encode()) <= entered.rfind(_ENDS.encode()):
                break
    return entered.decode(sys.stdin.encoding, "replace")


def _following_at_once(terminal: FileIO) -> bytes:
    """Not every terminal marks a paste. Its last line may have no end, and would be held back as the next message."""
    rest = b""
    with _without(terminal, termios.ICANON):
        while select.select([terminal], [], [], PASTE_PAUSE_SECONDS)[0] and (more := terminal.read(BUFFER_BYTES)):
            rest += more
    return rest


@contextmanager
def _without(terminal: FileIO, mode: int) -> Iterator[None]:
    before = termios.tcgetattr(terminal)
    changed = list(before)
    changed[_LOCAL_MODES] &= ~mode
    termios.tcsetattr(terminal, termios.TCSANOW, changed)
    try:
        yield
    finally:
        termios.tcsetattr(terminal, termios.TCSANOW, before)


@contextmanager
def _marking_pastes() -> Iterator[None]:
    can_mark = sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"
    print(_MARK_PASTES * can_mark, end="", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        print(_STOP_MARKING * can_mark, end="", file=sys.stderr, flush=True)
