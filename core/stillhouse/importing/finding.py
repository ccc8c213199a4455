"""Which files a path stands for, and what format each is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from stillhouse.errors import BadInput
from stillhouse.importing.lines import BLANK, MAX_FILE_BYTES, open_text
from stillhouse.importing.syncing import key_of

Format = Literal["jsonl", "json", "csv", "note", "knowledge"]

KNOWLEDGE_FILES = ("knowledge.json", "knowledge.md")
DOMAIN_FILE = "domain.json"
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".json": "json",
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    **dict.fromkeys((".md", ".markdown", ".txt", ".text"), "note"),
}
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl", re.IGNORECASE)
_JSON_RECORD = re.compile(r'\[?\s*\{\s*"')


@dataclass(frozen=True)
class Input:
    path: Path
    format: Format
    name: str
    """What a note is cited as."""
    key: str = ""
    """Of its path. An upload may have none."""

    @classmethod
    def of(cls, path: Path, format_: Format | None = None) -> "Input":
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{path} is larger than {MAX_FILE_BYTES:,} bytes. Split it.")
        return cls(path, format_ or _format_of(path), path.name, key_of(path))


def is_agents_home(path: Path) -> bool:
    """Whether it is a home of contemplative-agent."""
    has_days = any(_DAY_FILE.fullmatch(file.name) for file in path.glob("logs/*"))
    has_character = (path / "identity.md").is_file() and any(
        (path / part).is_dir() for part in ("constitution", "skills")
    )
    return has_days or has_character or (path / KNOWLEDGE_FILES[0]).is_file()


def inputs_in(path: Path, skipped: list[str], format_: Format | None = None) -> list[Input]:
    if path.is_file():
        return [] if path.name == DOMAIN_FILE else [Input.of(path, format_)]
    if not path.is_dir():
        raise BadInput(f"{path} is not a file or a folder. Check the path.")
    if (path / ".manifest.json").exists():
        raise BadInput(
            f"{path} is a Stillhouse home. To move or copy one, use `stillhouse backup` or `stillhouse fork`."
        )
    is_home = is_agents_home(path)
    beside = sorted(file for file in (path / "logs" if is_home else path).glob("[!.]*") if file.is_file())
    # An agent's other logs share the folder with its episodes, and only their names tell them apart.
    days = [file for file in beside if _DAY_FILE.fullmatch(file.name)]
    files = beside if days or is_home else list(_walk(path))
    chosen = days if days or is_home else list(filter(_is_readable, files))
    skipped += sorted(map(str, set(files) - set(chosen)))
    found = [Input.of(file) for file in chosen]
    if is_home:
        found += [Input.of(path / name, "knowledge") for name in KNOWLEDGE_FILES if (path / name).is_file()][:1]
    elif not found:
        raise BadInput(f"{path} holds no file that ends in {', '.join(_FORMATS)}. Name the files themselves.")
    return found


def files_under(folder: Path) -> list[Path]:
    """All of a kind that can be imported. None at all is more likely a missing disk than a deletion."""
    files = list(filter(_is_readable, _walk(folder)))
    if not files:
        raise BadInput(f"{folder} is missing, or holds no file that ends in {', '.join(_FORMATS)}.")
    return files


def _is_readable(path: Path) -> bool:
    return path.suffix.lower() in _FORMATS and path.stem.lower() != "readme"


def _walk(folder: Path) -> Iterator[Path]:
    """Without what is hidden, linked folders, and homes of ours."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or (path / ".manifest.json").exists()):
            yield from _walk(path)


def _format_of(path: Path) -> Format:
    named = _FORMATS.get(path.suffix.lower(), "jsonl")
    if named != "note":
        return named
    with open_text(path) as file:
        return "jsonl" if _JSON_RECORD.match(file.read(200).lstrip(BLANK)) else "note"
