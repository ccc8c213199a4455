"""Which files a path stands for, and how each is to be read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Literal, Self

from stillhouse.errors import BadInput
from stillhouse.importing.archives import DAMAGE, Unpacker
from stillhouse.importing.files import File, on_disk, require_encoding
from stillhouse.importing.lines import MAX_FILE_BYTES
from stillhouse.importing.readers.items import Format, Reader, Records
from stillhouse.importing.report import ImportReport
from stillhouse.importing.syncing import key_of
from stillhouse.importing.walking import Folder
from stillhouse.memory.imports import Origin

KNOWLEDGE_FILES = ("knowledge.json", "knowledge.md")
DOMAIN_FILE = "domain.json"
NOT_A_DAY = "not a day's episodes"
_SIGNED = ("mail", "Slack", "Telegram", "WhatsApp")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl", re.IGNORECASE)


@dataclass(frozen=True)
class Input:
    file: File
    how: Reader | Records | Literal["zip"]
    origin: Origin | None = None

    @classmethod
    def of(cls, file: File, format_: Format | Records | None = None, origin: Origin | None = None) -> "Input":
        from stillhouse.importing.readers.choosing import reader_for

        if file.size > MAX_FILE_BYTES:
            raise BadInput(f"{file.label} is larger than {MAX_FILE_BYTES:,} bytes. Split it.")
        return cls(file, reader_for(file, format_), origin)

    @property
    def is_named(self) -> bool:
        """By itself, and not as one of a folder."""
        return not (self.file.key and self.origin) or self.origin.id == Origin.of(self.file.key, "").id

    @property
    def format(self) -> str:
        return self.how.name if isinstance(self.how, Reader) else self.how


@dataclass
class Finder:
    """It holds archives open, so its inputs last only as long as its `with` block."""

    report: ImportReport
    format: Format | Records | None = None
    encoding: str | None = None
    listings: dict[str, list[str]] = field(default_factory=dict)
    """By its key, the keys of all that each folder has."""
    _resources: ExitStack = field(default_factory=ExitStack)

    def __enter__(self) -> Self:
        if self.encoding is not None:
            require_encoding(self.encoding)
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def inputs_in(self, path: Path) -> list[Input]:
        origin = origin_of(path)
        if path.is_file():
            return [] if path.name == DOMAIN_FILE else self.inputs_of(on_disk(path), origin)
        if not path.is_dir():
            raise BadInput(f"{path} is not a file or a folder. Check the path.")
        if (path / ".manifest.json").exists():
            raise BadInput(
                f"{path} is a Stillhouse home. To move or copy one, use `stillhouse backup` or `stillhouse fork`."
            )
        if is_agents_home(path):
            return self._in_an_agents_home(path, origin)
        folder = Folder.at(path)
        found = self._required(self.in_folder(path, folder, folder.files, origin), str(path))
        self.listings[key_of(path)] = folder.keys
        return found

    def in_folder(self, path: Path, folder: Folder, paths: Iterable[Path], origin: Origin) -> list[Input]:
        for unreadable, cause in folder.unreadable.items():
            self.report.bad_line(str(unreadable), 1, f"{cause}, so what it held is still recalled")
        has_days = _has_an_agents_days(path)
        files = []
        for each in paths:
            # An agent's other logs share the folder with its episodes, and only their names tell them apart.
            if has_days and {".jsonl", ".log"}.intersection(each.suffixes) and not _DAY_FILE.fullmatch(each.name):
                self.report.skip_file(str(each), NOT_A_DAY)
                continue
            with suppress(FileNotFoundError):  # An editor's draft, which has gone since.
                files.append(on_disk(each, path))
        return self.among(files, origin)

    def _in_an_agents_home(self, path: Path, origin: Origin) -> list[Input]:
        beside = sorted(file for file in (path / "logs").glob("[!.]*") if file.is_file())
        days = [file for file in beside if _DAY_FILE.fullmatch(file.name)]
        for file in sorted(set(beside) - set(days)):
            self.report.skip_file(str(file), NOT_A_DAY)
        knowledge = [path / name for name in KNOWLEDGE_FILES if (path / name).is_file()][:1]
        found = [self._input(on_disk(file), None, origin) for file in days]
        return found + [self._input(on_disk(file), "knowledge", origin) for file in knowledge]

    def inputs_of(self, file: File, origin: Origin | None) -> list[Input]:
        if file.ending == ".zip" and not self.format:
            return self._required(self.among([file], origin, is_strict=True), file.label)
        if not (self.format or _is_readable(file)):
            self.report.bad_line(file.label, 1, f"files {_kind_of(file)} are not read; save it as text, PDF or .docx")
            return []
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
        try:
            if not _is_readable(file):
                self.report.skip_kind(file.label, _kind_of(file))
                return []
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
            kinds = " or ".join(self.report.not_read) or "that are hidden, or part of an export"
            raise BadInput(f"{label} holds no file that can be read, only files {kinds}. Nothing is forgotten.")
        return found


def origin_of(path: Path) -> Origin:
    return Origin.of(key_of(path), path.resolve().name)


def has_unsigned_words(path: Path) -> bool:
    """Whether `--as-owner` would change anything."""
    with Finder(ImportReport()) as finder:
        inputs = [] if path.is_dir() and is_agents_home(path) else finder.inputs_in(path)
        return any(item.format not in _SIGNED and not _DAY_FILE.fullmatch(item.file.name) for item in inputs)


def is_agents_home(path: Path) -> bool:
    """Whether it is a home of contemplative-agent. A folder of notes may happen to hold a file of the same name."""
    if _has_an_agents_days(path / "logs"):
        return True
    notes = {file.name.lower() for file in path.glob("*.md")} - {"identity.md", "readme.md", *KNOWLEDGE_FILES}
    if notes or (path / ".obsidian").exists() or (path / "logseq").exists():
        return False
    has_character = (path / "identity.md").is_file() and any((path / it).is_dir() for it in ("constitution", "skills"))
    knowledge = path / KNOWLEDGE_FILES[0]
    return has_character or (
        knowledge.is_file() and bool(re.search(r'"pattern"|\A\s*\[\s*["\]]', on_disk(knowledge).start))
    )


def _has_an_agents_days(folder: Path) -> bool:
    with suppress(OSError):
        days = (on_disk(file).start for file in folder.glob("*.[jJ]*") if _DAY_FILE.fullmatch(file.name))
        return any('"type"' in start and '"data"' in start for start in days)
    return False


def _is_readable(file: File) -> bool:
    from stillhouse.importing.readers.choosing import is_readable

    return is_readable(file)


def _kind_of(file: File) -> str:
    """The ending may be an outsider's text."""
    return f"that end in {file.ending}" if re.fullmatch(r"\.\w{1,12}", file.ending) else "of no known kind"
