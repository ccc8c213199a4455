"""Which files a path stands for, and how each is to be read."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal, Self

from stillhouse.errors import BadInput
from stillhouse.importing.archives import DAMAGE, Unpacker
from stillhouse.importing.fields import fold_names
from stillhouse.importing.files import File, on_disk, require_encoding
from stillhouse.importing.lines import BLANK, MAX_FILE_BYTES
from stillhouse.importing.readers import READERS, note, table
from stillhouse.importing.readers.items import Reader
from stillhouse.importing.report import ImportReport
from stillhouse.importing.syncing import key_of
from stillhouse.memory.imports import Origin

Format = Literal["jsonl", "json", "csv", "note", "knowledge"]
Records = Literal["jsonl", "json", "csv", "knowledge", "items"]
"""The formats that need no reader. `items` is what a reader has yielded elsewhere."""

KNOWLEDGE_FILES = ("knowledge.json", "knowledge.md")
DOMAIN_FILE = "domain.json"
_RECORDS: dict[str, Records] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "csv"}
ENDINGS = sorted({*_RECORDS, ".zip", *(ending for reader in READERS for ending in reader.endings)})
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl", re.IGNORECASE)


@dataclass(frozen=True)
class Input:
    file: File
    how: Reader | Records | Literal["zip"]
    origin: Origin | None = None

    @classmethod
    def of(cls, file: File, format_: Format | Records | None = None, origin: Origin | None = None) -> "Input":
        if file.size > MAX_FILE_BYTES:
            raise BadInput(f"{file.label} is larger than {MAX_FILE_BYTES:,} bytes. Split it.")
        if format_ == "csv" and table.READER.recognises(file):
            return cls(file, table.READER, origin)
        return cls(file, note.READER if format_ == "note" else format_ or _recognised(file), origin)

    @property
    def format(self) -> str:
        return self.how.name if isinstance(self.how, Reader) else self.how


@dataclass
class Finder:
    """It holds archives open, so its inputs last only as long as its `with` block."""

    report: ImportReport
    format: Format | Records | None = None
    encoding: str | None = None
    _resources: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        if self.encoding is not None:
            require_encoding(self.encoding)
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def inputs_in(self, path: Path) -> list[Input]:
        origin = Origin.of(key_of(path), path.resolve().name)
        if path.is_file():
            return [] if path.name == DOMAIN_FILE else self.inputs_of(on_disk(path), origin)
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
        if not (days or is_home):
            return self._required(self.among([on_disk(file, path) for file in _walk(path)], origin), str(path))
        for file in sorted(set(beside) - set(days)):
            self.report.skip_file(str(file), "not a day's episodes")
        knowledge = [path / name for name in KNOWLEDGE_FILES if is_home and (path / name).is_file()][:1]
        found = [self._input(on_disk(file), None, origin) for file in days]
        return found + [self._input(on_disk(file), "knowledge", origin) for file in knowledge]

    def inputs_of(self, file: File, origin: Origin | None) -> list[Input]:
        """A file that was named is read whatever its ending."""
        if file.ending == ".zip" and not self.format:
            return self._required(self.among([file], origin, is_strict=True), file.label)
        return [self._input(file, self.format, origin)]

    def among(self, files: Sequence[File], origin: Origin | None, *, is_strict: bool = False) -> list[Input]:
        """In a folder, an archive that is refused does not hold up the rest, unless `is_strict`."""
        return self._among(files, origin, None, 1, is_strict=is_strict)

    def _among(
        self, files: Sequence[File], origin: Origin | None, unpacker: Unpacker | None, depth: int, *, is_strict: bool
    ) -> list[Input]:
        """An archive is opened only once it is known not to be an attachment."""
        found = []
        for item in self._without_side_files([item for file in files for item in self._readable(file, origin)]):
            file = item.file
            if item.how != "zip":
                found.append(item)
                continue
            shared = unpacker or Unpacker(self._resources, file.size)
            try:
                members = sorted(shared.open(file, depth).files.values(), key=lambda member: member.place)
                found += self._among(members, origin, shared, depth + 1, is_strict=True)
            except BadInput as error:
                if is_strict:
                    raise
                self.report.bad_line(file.label, 1, str(error).removeprefix(f"{file.label} "))
        return found

    def _readable(self, file: File, origin: Origin | None) -> list[Input]:
        if any(part.startswith(".") or part == "__MACOSX" for part in PurePath(file.name).parts):
            return []
        if not _is_readable(file.place):
            self.report.skip_file(
                file.label, "a README" if file.ending in ENDINGS else "a kind of file that is not read"
            )
            return []
        try:
            return [Input(file, "zip") if file.ending == ".zip" else self._input(file, None, origin)]
        except DAMAGE as error:
            raise BadInput(f"{file.label} is damaged. Download or make its archive again.") from error
        except OSError as error:
            self.report.bad_line(file.label, 1, error.strerror or str(error))
            return []

    def _without_side_files(self, found: Sequence[Input]) -> list[Input]:
        """An export's attachments and listings are not the words of whoever exported it."""
        exports: dict[PurePath, dict[Reader, list[File]]] = {}
        for item in found:
            if isinstance(item.how, Reader) and item.how.brings:
                exports.setdefault(item.file.place.parent, {}).setdefault(item.how, []).append(item.file)

        def is_a_side_file(item: Input) -> bool:
            place = item.file.place
            return any(
                reader.brings(export, place.relative_to(folder).as_posix())
                for folder in place.parents
                for reader, files in exports.get(folder, {}).items()
                # The many files of one export are not held against each other, which would take their number squared.
                if reader.brings and reader is not item.how
                for export in files
            )

        kept = []
        for item in found:
            if is_a_side_file(item):
                self.report.skip_file(item.file.label, "part of an export, with nobody's words")
            else:
                kept.append(item)
        return kept

    def _input(self, file: File, format_: Format | Records | None, origin: Origin | None) -> Input:
        file.named_encoding = self.encoding
        return Input.of(file, format_, origin)

    def _required(self, found: list[Input], label: str) -> list[Input]:
        if not (found or self.report.bad_lines):
            raise BadInput(f"{label} holds no file that ends in {', '.join(ENDINGS)}. Name the files themselves.")
        return found


def is_agents_home(path: Path) -> bool:
    """Whether it is a home of contemplative-agent. A folder of notes may happen to hold a file of the same name."""
    if any(_DAY_FILE.fullmatch(file.name) for file in path.glob("logs/*")):
        return True
    notes = {file.name.lower() for file in path.glob("*.md")} - {"identity.md", "readme.md", *KNOWLEDGE_FILES}
    if notes or (path / ".obsidian").exists() or (path / "logseq").exists():
        return False
    has_character = (path / "identity.md").is_file() and any((path / it).is_dir() for it in ("constitution", "skills"))
    knowledge = path / KNOWLEDGE_FILES[0]
    return has_character or (
        knowledge.is_file() and bool(re.search(r'"pattern"|\A\s*\[\s*["\]]', on_disk(knowledge).start))
    )


def files_under(folder: Path) -> list[Path]:
    """All of a kind that can be followed. None at all is more likely a missing disk than a deletion."""
    files = list(filter(_is_readable, _walk(folder)))
    if not files:
        raise BadInput(f"{folder} is missing, or holds no file that ends in {', '.join(ENDINGS)}.")
    return files


def _is_readable(path: PurePath) -> bool:
    return path.suffix.lower() in ENDINGS and path.stem.lower() != "readme"


def _walk(folder: Path) -> Iterator[Path]:
    """Without what is hidden, linked folders, and homes of ours."""
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or path.name == "__MACOSX" or (path / ".manifest.json").exists()):
            yield from _walk(path)


def _recognised(file: File) -> Reader | Records:
    reader = next((it for it in READERS if file.ending in it.endings and it.recognises(file)), None)
    if reader is note.READER and _begins_with_a_record(file):
        return "jsonl"
    return reader or (note.READER if file.ending == ".org" else _RECORDS.get(file.ending, "jsonl"))


def _begins_with_a_record(file: File) -> bool:
    """Records may have been saved as .txt, and a note may begin with a brace."""
    start = file.start.lstrip(BLANK).removeprefix("[").lstrip(BLANK)
    for text in (start, *start.splitlines()[1:3]) if start.startswith("{") else ():  # Its first line may be broken.
        with suppress(ValueError, RecursionError):
            first = json.JSONDecoder().raw_decode(text)[0]
            names = set(fold_names(first)) if isinstance(first, dict) else set()
            if names & {"text", "role", "messages", "pattern"} or names >= {"type", "data"}:
                return True
    return False
