"""The persona's files. This is the only code that writes them."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast

from stillhouse.errors import BadInput
from stillhouse.store.files import read_editable, sync_folder, write_atomically
from stillhouse.store.records import Record

Kind = Literal["identity", "constitution", "rule", "skill", "recipe", "goals"]

IDENTITY = "identity.md"
GOALS_FILE = "goals.md"
CHARACTER = (IDENTITY, GOALS_FILE, "constitution", "rules", "skills", "recipes")

_NAME = r"[^./\0][^/\0]*"
_PATH = re.compile(
    rf"(?P<identity>identity)\.md|constitution/(?P<constitution>{_NAME})\.md"
    rf"|rules/(?P<rule>{_NAME})\.md|skills/(?P<skill>{_NAME})/SKILL\.md"
    rf"|recipes/(?P<recipe>{_NAME})\.md|(?P<goals>goals)\.md"
)


class Change(Record):
    """None stands for no file."""

    path: str
    before: str | None
    after: str | None


@dataclass
class Files:
    """The texts as they stand, by their paths in the home."""

    texts: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """With the reason. Such a file is neither used, nor taken for deleted, nor overwritten."""

    def hold(self, path: str, text: str | None) -> bool:
        return path not in self.unreadable and self.texts.get(path) == text


def kind_and_name(path: str) -> tuple[Kind, str]:
    match = _PATH.fullmatch(path)
    if not match:
        raise BadInput(f"{path!r} is not one of the character's files, so nothing was written.")
    return cast(Kind, match.lastgroup), match[match.lastindex or 0]


def paths_named(paths: Iterable[str], name: str) -> list[str]:
    """A file goes by its path, its folder or its bare name."""
    return [path for path in paths if name in (path, path.removesuffix("/SKILL.md"), kind_and_name(path)[1])]


def text_hash(text: str) -> str:
    """What `sha256sum` prints for the file, if it is UTF-8 with line feeds."""
    return hashlib.sha256(text.encode()).hexdigest()


def text_node(text: str) -> str:
    """A version of a file, as lineage knows it."""
    return f"text:{text_hash(text)}"


def read_files(root: Path) -> Files:
    files = Files()
    folders = ("constitution/[!.]*.md", "rules/[!.]*.md", "skills/[!.]*/SKILL.md", "recipes/[!.]*.md")
    for pattern in (IDENTITY, GOALS_FILE, *folders):
        for path in sorted(root.glob(pattern)):
            if path.name.lower() == "readme.md":
                continue
            name = path.relative_to(root).as_posix()
            try:
                name.encode()
                files.texts[name] = read_editable(path)
            except UnicodeEncodeError:
                files.unreadable[ascii(name)] = f"The name {name!a} is not UTF-8. Rename it."
            except BadInput as error:
                files.unreadable[name] = str(error)
            except OSError as error:
                files.unreadable[name] = f"{path}: {error.strerror}. Check the file and its permissions."
    for stray, place in _strays(root):
        name = stray.relative_to(root).as_posix()
        if name not in files.texts and name.isprintable():
            files.unreadable.setdefault(name, f"{stray}: it is not read from there, so move it to {place}.")
    return files


def _strays(root: Path) -> Iterator[tuple[Path, str]]:
    """Text files that were probably meant to be part of the character. A skill's own folder may hold anything."""
    patterns = {
        "constitution/NAME.md": ("constitution.md", "constitution/**/*"),
        "rules/NAME.md": ("rules.md", "rules/**/*"),
        "recipes/NAME.md": ("recipes/**/*",),
        "skills/NAME/SKILL.md": ("skills/*", "skills/*/[sS][kK][iI][lL][lL].*", "skills/*/*/SKILL.md"),
    }
    for place, globs in patterns.items():
        for path in sorted(path for pattern in globs for path in root.glob(pattern)):
            parts = path.relative_to(root).parts
            is_aside = path.stem.lower() == "readme" or any(part.startswith(".") for part in parts)
            in_a_skill = len(parts) > 2 and (root / parts[0] / parts[1] / "SKILL.md").exists()
            if path.suffix.lower() in (".md", ".markdown", ".txt") and not (is_aside or in_a_skill):
                yield path, place


def write_files(root: Path, texts: Iterable[tuple[str, str | None]]) -> None:
    for path, text, kind in [(root / name, text, kind_and_name(name)[0]) for name, text in texts]:
        if text is not None:
            write_atomically(path, text)
            sync_folder(path.parent.parent)
        elif path.exists():
            path.unlink()
            sync_folder(path.parent)
            if kind == "skill":
                with suppress(OSError):  # The folder stays if the owner keeps other files in it.
                    path.parent.rmdir()
