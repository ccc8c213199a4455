"""The prompts and characters that ship with the package, and their editable copies in a home."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stillhouse.store.files import copy_atomically, read_editable, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.records import digest

# A wheel carries `prompts/` inside the package; a checkout has it at the top.
_PACKAGE = Path(__file__).resolve().parent.parent
PACKAGED = _PACKAGE / "prompts" if (_PACKAGE / "prompts").is_dir() else _PACKAGE.parent.parent / "prompts"

_HOME_FOLDERS = {"pipeline": "prompts", "views": "views"}


@dataclass(frozen=True)
class Copy:
    """A packaged file as a home has it."""

    name: str
    path: Path
    packaged: str
    edited: str | None
    """The owner's text, or None if they have left the file alone."""
    upgraded: bool
    """Whether the packaged text has changed since the copy was based on it."""

    in_place: bool
    """Whether the home has the packaged text."""

    @property
    def text(self) -> str:
        return self.packaged if self.edited is None else self.edited


def copies(home: Home, *, only: str = "") -> list[Copy]:
    """`only` is how the wanted paths in the home begin."""
    recorded = home.manifest().copies
    found = []
    for name, text, text_digest in _packaged():
        if name.startswith(only):
            path = home.root / name
            base = recorded.get(name, text_digest)
            current = read_editable(path) if path.exists() else None
            edited = None if current == text or digest(current) == base else current
            found.append(Copy(name, path, text, edited, upgraded=base != text_digest, in_place=current == text))
    return found


@cache
def _packaged() -> list[tuple[str, str, str]]:
    """Each file's name in a home, its text and its hash. They do not change while we run."""
    found = []
    for source_folder, home_folder in _HOME_FOLDERS.items():
        for source in sorted((PACKAGED / source_folder).glob("*.md")):
            text = read_editable(source)
            found.append((f"{home_folder}/{source.name}", text, digest(text)))
    return found


def follow_package(home: Home, in_step: list[Copy]) -> None:
    """Write the unedited ones of these copies anew, and record all of them as based on today's package."""
    for copy in in_step:
        if copy.edited is None and not copy.in_place:
            write_atomically(copy.path, copy.packaged)
    manifest = home.manifest()
    hashes = manifest.copies | {
        c.name: digest(c.packaged) for c in in_step if c.upgraded or c.name not in manifest.copies
    }
    if hashes != manifest.copies:
        home.save(manifest.model_copy(update={"copies": hashes}))


def retire_prompts(home: Home) -> None:
    """Remove the copies of prompts that no longer ship. One that the owner has edited is moved to prompts/retired/."""
    manifest = home.manifest()
    shipped = {name for name, _, _ in _packaged()}
    retired = {name for name in manifest.copies if name.startswith("prompts/") and name not in shipped}
    if not retired:
        return
    for path in sorted(home.root.glob("prompts/*.md")):
        name = f"prompts/{path.name}"
        if name in retired:
            if digest(read_editable(path)) != manifest.copies[name]:
                copy_atomically(path, path.parent / "retired" / path.name)
            path.unlink()
    hashes = {name: text_digest for name, text_digest in manifest.copies.items() if name not in retired}
    home.save(manifest.model_copy(update={"copies": hashes}))


def packaged_texts() -> list[str]:
    """Every prompt, view and character that ships."""
    return [read_editable(path) for path in sorted(PACKAGED.rglob("*.md"))]


def unrelated_sentences() -> list[str]:
    """For calibration: no two of them have anything in common."""
    return read_editable(PACKAGED / "calibration.md").splitlines()


def everyday_messages() -> list[str]:
    """What anyone may ask of an assistant, and no skill is needed for."""
    return read_editable(PACKAGED / "everyday.md").splitlines()
