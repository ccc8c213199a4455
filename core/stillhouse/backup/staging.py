"""Where a backup is put together and checked. A home whose disk is nearly full needs one most."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stillhouse.store.files import scratch_folder
from stillhouse.store.home import Home
from stillhouse.store.lock import alone_with_copies

COPIES_AT_ONCE = 3
"""The archive, what it unpacks to, and a margin for the home's other files."""


def folder_with_room(home: Home, target: Path | None = None) -> Path:
    """The system's temporary folder comes last, since the owner has not chosen it for raw text."""
    held = (home.database_file, *home.episodes.glob("*.jsonl"))
    needed = COPIES_AT_ONCE * sum(path.stat().st_size for path in held if path.exists())
    folders = [*filter(None, [target]), home.state, Path(tempfile.gettempdir())]
    return max(folders, key=lambda folder: min(shutil.disk_usage(folder).free, needed))


@contextmanager
def staging(home: Home, target: Path | None) -> Iterator[Path]:
    """An empty private folder. Its name is the same each time, so that what a crash left is cleared."""
    with alone_with_copies(home) as beside_the_state:
        folder = folder_with_room(home, target)
        if folder == home.state:
            yield beside_the_state
        else:
            with scratch_folder(folder / f".stillhouse-{home.manifest().state_id}.tmp") as scratch:
                yield scratch
