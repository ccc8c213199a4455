"""Files that the owner has sent, kept in the state until they are imported or given up."""

import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from starlette.datastructures import UploadFile

from stillhouse.importing import Finder, ImportReport, Listed, Terms, import_inputs, key_of_contents, opener_of
from stillhouse.memory import Origin
from stillhouse.progress import Progress
from stillhouse.workspace import Workspace


@dataclass
class Upload:
    terms: Terms
    encoding: str | None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    _tree: Listed = field(default_factory=lambda: Listed("", is_an_archive=False))
    _copies: dict[str, Path] = field(default_factory=dict)
    """By number and name."""

    def keep(self, files: Sequence[UploadFile], state: Path) -> None:
        """Under numbers of ours. The next start of a server removes what a crash has left."""
        for number, file in enumerate(files):
            copy = state / f".upload-{self.id}-{number}"
            self._copies[f"{number} {file.filename}"] = copy
            copy.touch(0o600)
            with copy.open("wb") as target:
                shutil.copyfileobj(file.file, target)
            self._tree.add(file.filename or "", copy.stat().st_size, opener_of(copy))

    @cached_property
    def origin(self) -> Origin:
        """Several files are only counted, or the name of one that is erased would stay here."""
        tops = self.tops
        return Origin.of(key_of_contents(self._copies), tops[0] if len(tops) == 1 else f"{len(tops):,} files")

    @property
    def tops(self) -> list[str]:
        return sorted({file.place.parts[0] for file in self._tree.files.values()})

    def read(self, workspace: Workspace, progress: Progress, *, dry_run: bool) -> ImportReport:
        report = ImportReport()
        files = list(self._tree.files.values())
        tops = self.tops
        for file in files if len(tops) == 1 else ():  # As `import FOLDER` cites them.
            file.name = "/".join(file.place.parts[1:]) or file.name
        with Finder(report, encoding=self.encoding) as finder:
            inputs = finder.among(files, self.origin)
            return import_inputs(workspace, inputs, replace(self.terms, dry_run=dry_run), report, progress)

    def discard(self) -> None:
        for copy in self._copies.values():
            copy.unlink(missing_ok=True)
