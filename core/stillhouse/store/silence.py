"""A call that the model is not answering, noted where any process can see it."""

import time
from contextlib import suppress

from stillhouse.store.files import private_opener
from stillhouse.store.home import Home

FRESH_SECONDS = 3.0  # The call renews its note each second, so one that has ended or crashed leaves none that counts.


def note_silence(home: Home, note: str) -> None:
    with suppress(OSError), open(home.state / "silence", "w", opener=private_opener, encoding="utf-8") as file:
        file.write(note)


def noted_silence(home: Home) -> str | None:
    path = home.state / "silence"
    with suppress(OSError):
        if time.time() - path.stat().st_mtime < FRESH_SECONDS:
            return path.read_text(encoding="utf-8", errors="replace") or None
    return None
