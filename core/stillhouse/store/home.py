"""A home: the owner's Markdown, the state folder, and the record that ties the two together."""

import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from stillhouse.errors import BadInput, DamagedState
from stillhouse.store.files import expanded, write_atomically
from stillhouse.store.records import Record

HOME_FORMAT = 2
DAMAGED = "damaged-"
"""It begins the name of each folder in which a repair keeps what it replaced, among the backups."""
REPAIR = "Run `make repair` in the checkout." if os.environ.get("STILLHOUSE_VARIANT") else "Run `stillhouse repair`."


class NewerFormat(DamagedState):
    """Nothing is wrong with the file, so it must not be repaired."""


class Manifest(Record):
    format: int = HOME_FORMAT
    state_id: str
    copies: dict[str, str] = {}
    """For each packaged file in the home, the hash of the packaged text that it is based on."""


@dataclass(frozen=True)
class Home:
    root: Path
    state: Path

    @classmethod
    def locate(cls, root: str | Path | None, environment: Mapping[str, str]) -> "Home":
        folder = expanded(root or environment.get("STILLHOUSE_HOME") or "~/.stillhouse").absolute()
        state = expanded(environment.get("STILLHOUSE_STATE") or folder / "state").absolute()
        return cls(folder, state)

    @property
    def settings_file(self) -> Path:
        return self.root / "stillhouse.toml"

    @property
    def manifest_file(self) -> Path:
        return self.root / ".manifest.json"

    @property
    def database_file(self) -> Path:
        return self.state / "stillhouse.db"

    @property
    def episodes(self) -> Path:
        return self.state / "episodes"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    def manifest(self) -> Manifest:
        try:
            manifest = Manifest.model_validate_json(self.manifest_file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            raise BadInput(f"There is no home at {self.root}. Run `stillhouse init --home {self.root}`.") from None
        except ValidationError as error:
            raise DamagedState(
                f"{self.manifest_file} is damaged. Restore it from a backup, or remove it and run `stillhouse init`."
            ) from error
        require_known_format(self.manifest_file, manifest.format, HOME_FORMAT)
        return manifest

    def save(self, manifest: Manifest) -> None:
        write_atomically(self.manifest_file, manifest.model_dump_json(indent=2) + "\n")

    def check_state(self) -> None:
        """A home has one state for life. A second one would silently split its memory."""
        expected = self.manifest().state_id
        found = self._state_id()
        if found != expected:
            problem = "holds another home's state" if found else "does not hold it"
            raise DamagedState(
                f"The home at {self.root} already has a state (id {expected}), and {self.state} {problem}. "
                "Set STILLHOUSE_STATE to the folder that does, or run `stillhouse restore` with a backup."
            )

    def require_database(self) -> None:
        """A new one in its place would learn again from a revoked author, and push the good backups out."""
        if not (self.database_file.exists() and self.database_file.stat().st_size):
            raise DamagedState(f"{self.database_file} is missing or empty. {REPAIR}")

    def start_state(self) -> None:
        """Give a new home its state. The caller holds the writer's lock."""
        if self.manifest_file.exists():
            return
        if self._state_id() is None:
            write_atomically(self.state / "id", secrets.token_hex(8))
        elif self.state != self.root / "state" and self.database_file.exists() and not self.settings_file.exists():
            raise BadInput(f"{self.state} holds another home's state. Set STILLHOUSE_STATE to an empty folder.")
        self.save(Manifest(state_id=self._state_id() or ""))

    def _state_id(self) -> str | None:
        try:
            return (self.state / "id").read_text(errors="replace").strip()
        except FileNotFoundError:
            return None


def require_known_format(path: Path, found: int, newest: int) -> None:
    if found > newest:
        raise NewerFormat(
            f"{path} has format version {found}, and this release reads up to {newest}. Upgrade Stillhouse."
        )
