"""What a folder on the disk holds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from stillhouse.errors import BadInput
from stillhouse.importing.syncing import key_of

_NOT_THE_OWNERS = ("__MACOSX", "__pycache__", "node_modules")


@dataclass
class Folder:
    files: list[Path] = field(default_factory=list)
    """Without what is hidden, linked folders, and homes of ours."""
    unreadable: dict[Path, str] = field(default_factory=dict)
    """Each with the cause."""

    @classmethod
    def at(cls, path: Path) -> Self:
        """No file at all is more likely a missing disk than a deletion."""
        folder = cls()
        folder._add(path)
        if not folder.files:
            cause = next(iter(folder.unreadable.values()), "it holds no file")
            raise BadInput(f"Nothing was read from {path}, and nothing is forgotten: {cause}. Check the path.")
        return folder

    @property
    def keys(self) -> list[str]:
        """Of all that may still be there."""
        return list(map(key_of, [*self.files, *self.unreadable]))

    def _add(self, folder: Path) -> None:
        try:
            paths = sorted(it for it in folder.iterdir() if not (it.name.startswith(".") or it.name in _NOT_THE_OWNERS))
            files = {path for path in paths if path.is_file()}
            folders = {path for path in paths if path not in files and path.is_dir() and not path.is_symlink()}
        except OSError as error:
            self.unreadable[folder] = f"the folder cannot be read ({error.strerror})"
            return
        for path in paths:
            if path in files and not path.name.startswith("~$"):  # Office's mark that a file is open.
                self.files.append(path)
            elif path in folders and not _is_a_home(path):
                self._add(path)


def _is_a_home(folder: Path) -> bool:
    try:
        return (folder / ".manifest.json").exists()
    except OSError:
        return False
