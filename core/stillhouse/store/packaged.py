"""The prompts and characters that ship with the package, and their editable copies in a home."""

from dataclasses import dataclass
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.store.files import read_editable, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.records import digest

DEFAULT_CHARACTER = "contemplative"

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


def copies(home: Home, packaged: Path = PACKAGED) -> list[Copy]:
    recorded = home.manifest().copies
    found = []
    for source_folder, home_folder in _HOME_FOLDERS.items():
        for source in sorted((packaged / source_folder).glob("*.md")):
            name, text = f"{home_folder}/{source.name}", read_editable(source)
            path, base = home.root / name, recorded.get(name, digest(text))
            current = read_editable(path) if path.exists() else text
            untouched = current == text or digest(current) == base
            found.append(Copy(name, path, text, None if untouched else current, upgraded=base != digest(text)))
    return found


def follow_package(home: Home, in_step: list[Copy]) -> None:
    """Write the unedited ones of these copies anew, and record all of them as based on today's package."""
    for copy in in_step:
        if copy.edited is None and (not copy.path.exists() or read_editable(copy.path) != copy.packaged):
            write_atomically(copy.path, copy.packaged)
    manifest = home.manifest()
    hashes = manifest.copies | {copy.name: digest(copy.packaged) for copy in in_step}
    if hashes != manifest.copies:
        home.save(manifest.model_copy(update={"copies": hashes}))


def character_folder(name: str) -> Path:
    characters = {path.name: path for path in (PACKAGED / "characters").iterdir() if path.is_dir()}
    if name not in characters:
        raise BadInput(f"There is no character named {name!r}. Choose from: {', '.join(sorted(characters))}.")
    return characters[name]


def copy_character(home: Home, character: Path) -> None:
    """Give a home its first character. One that it already has is the owner's, and is left alone."""
    identity = home.root / "identity.md"
    if identity.exists():
        return
    for source in sorted(character.glob("*/**/*.md")):
        if not (target := home.root / source.relative_to(character)).exists():
            write_atomically(target, source.read_bytes())
    write_atomically(identity, (character / "identity.md").read_bytes())  # Last: it marks the copy as complete.


def persona_texts(home: Home) -> dict[str, str]:
    """The character's files as they stand, by their paths in the home."""
    patterns = ("identity.md", "constitution/[!.]*.md", "rules/[!.]*.md", "skills/*/SKILL.md")
    paths = [path for pattern in patterns for path in sorted(home.root.glob(pattern))]
    return {path.relative_to(home.root).as_posix(): read_editable(path) for path in paths}


def unrelated_sentences() -> list[str]:
    """For calibration: no two of them have anything in common."""
    return read_editable(PACKAGED / "calibration.md").splitlines()
