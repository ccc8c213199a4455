"""The copies in the home's `backups` that hold something erased. They go once there is a good backup that does not."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from stillhouse.store.files import sync_folder, write_atomically
from stillhouse.store.home import Home

_LIST = ".outdated"


def outdated_copies(home: Home) -> list[Path]:
    if not (home.backups / _LIST).exists():
        return []
    names = (home.backups / _LIST).read_text(errors="replace").splitlines()
    return sorted(path for path in home.backups.iterdir() if path.name in names)


def mark_outdated(home: Home, copies: Iterable[Path]) -> None:
    names = sorted({path.name for path in (*outdated_copies(home), *copies)})
    if names:
        write_atomically(home.backups / _LIST, "\n".join(names))


def drop_outdated(home: Home, fresh: Path) -> None:
    """`fresh` may have taken the name of one of them."""
    for path in set(outdated_copies(home)) - {fresh}:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    sync_folder(home.backups)
    (home.backups / _LIST).unlink(missing_ok=True)
