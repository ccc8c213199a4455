"""`imports --files` and `--changes`, and a document whole."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime

from stillhouse.errors import NotFound
from stillhouse.importing.filer import UPLOADED
from stillhouse.importing.parts import lines_in
from stillhouse.importing.syncing import InHome, key_of
from stillhouse.importing.versions import UNPLACED
from stillhouse.memory.documents import Action, Change, Version
from stillhouse.memory.episode import SourceType, shown_name
from stillhouse.memory.episodes import Logged
from stillhouse.memory.excerpt import Excerpt
from stillhouse.memory.memory import Memory
from stillhouse.search import moment
from stillhouse.store.files import expanded
from stillhouse.store.records import Record
from stillhouse.text.blocks import Block, Paragraph
from stillhouse.text.lines import blocks_of
from stillhouse.workspace import Workspace

MOST_LINES = 200
MOST_RECORDS = 1000


class HeldFile(Record):
    id: str
    name: str
    format: str
    version: int
    changed_at: datetime
    """When its latest version came in."""
    dated: datetime | None
    source_type: SourceType
    authors: list[str]
    episodes: int
    left_out: list[str]
    """What its reader knows that it has not read."""
    import_id: str


class Contents(HeldFile):
    is_removed: bool
    is_an_export: bool
    title: str = ""
    aliases: list[str] = []
    properties: dict[str, str] = {}
    blocks: list[Block] | None = None
    """None for an export, and for an outsider's words unless they were asked for."""


class FileChange(Record):
    document: str
    at: datetime
    action: Action
    name: str
    earlier_name: str | None
    lines_added: int
    lines_removed: int
    added: list[str] | None
    removed: list[str] | None
    """The first of those lines. None if they are an outsider's, and were not asked for."""


def held_files(workspace: Workspace, folder: str, limit: int, offset: int) -> list[HeldFile]:
    return [_held(workspace.memory, it) for it in _listed(workspace, folder, limit, offset)]


def files_named(memory: Memory, part_of_a_name: str, limit: int, offset: int) -> list[HeldFile]:
    return [_held(memory, it) for it in memory.documents.with_name(part_of_a_name, limit, offset)]


def is_uploaded(version: Version) -> bool:
    """If so, no folder keeps it up to date, and another upload can take its place."""
    return version.file.startswith((UPLOADED, UNPLACED))


def documents_in(workspace: Workspace, folder: str) -> list[str]:
    found = [version.document for version in _listed(workspace, folder, -1, 0)]
    if not found:
        raise NotFound(f"It holds no file or folder {folder}. `stillhouse imports --files` lists what it holds.")
    return found


def _listed(workspace: Workspace, folder: str, limit: int, offset: int) -> Iterable[Version]:
    key = InHome(workspace.home.root)(folder_key(folder))
    return workspace.memory.documents.listed(folder.strip("/"), key, limit, offset)


def folder_key(folder: str) -> str:
    """Empty if it is no path on this machine."""
    path = expanded(folder)
    try:
        return key_of(path) if folder and path.exists() else ""
    except (OSError, ValueError):
        return ""


def contents_of(memory: Memory, document: str, raw: bool) -> Contents:
    version = memory.documents.get(document)
    is_an_export = bool(version.records) and version.only_adds
    contents = Contents(**dict(_held(memory, version)), is_removed=version.is_removed, is_an_export=is_an_export)
    parts = _loaded(memory, version.parts[:MOST_RECORDS] if version.records else version.parts)
    if is_an_export or not (raw or _are_the_owners(parts)):
        return contents
    about = version.about
    blocks = blocks_of((line.kind, line.text) for part in parts for line in lines_in(part.episode))
    known = {"title": about.title, "aliases": about.aliases, "properties": about.properties}
    return contents.model_copy(update=known | {"blocks": blocks})


def blocks_around(memory: Memory, excerpt: Excerpt) -> list[Block]:
    """Its episode, with the parts of its document before and after that."""
    episode = excerpt.logged.episode
    if episode.kind != "document":
        return [Paragraph(passage.text) for passage in episode.passages]
    version = memory.documents.find(excerpt.label.document) if excerpt.label else None
    parts = version.parts if version and excerpt.logged.id in version.parts else [excerpt.logged.id]
    place = parts.index(excerpt.logged.id)
    near = _loaded(memory, parts[max(place - 1, 0) : place + 2])
    return blocks_of((line.kind, line.text) for part in near for line in lines_in(part.episode))


def with_lines(memory: Memory, change: Change, raw: bool) -> FileChange:
    new = _loaded(memory, change.added)
    old = _loaded(memory, change.removed)
    new_lines = [*change.properties_added, *(line.text for part in new for line in lines_in(part.episode))]
    old_lines = [*change.properties_removed, *(line.text for part in old for line in lines_in(part.episode))]
    added = _without(new_lines, old_lines)
    removed = _without(old_lines, new_lines)
    has_properties = bool(change.properties_added or change.properties_removed)
    is_shown = raw or (_are_the_owners([*new, *old]) and (change.is_owners or not has_properties))
    return FileChange(
        **change.model_dump(include={"document", "at", "action", "name", "earlier_name"}),
        lines_added=len(added),
        lines_removed=len(removed),
        added=added[:MOST_LINES] if is_shown else None,
        removed=removed[:MOST_LINES] if is_shown else None,
    )


def start_of(since: datetime | date | str | None) -> datetime | None:
    """A bare date means the beginning of that day, here."""
    then = moment(since)
    is_a_day = then and then.time() == datetime.max.time()
    return datetime.combine(then, datetime.min.time()).astimezone() if then and is_a_day else then


def _held(memory: Memory, version: Version) -> HeldFile:
    first = next(iter(_loaded(memory, version.parts[:1])), None)
    return HeldFile(
        id=version.document,
        name=version.about.name,
        format=version.about.format,
        version=version.number,
        changed_at=memory.documents.changed_at(version.document),
        dated=first.own_time if first else None,
        source_type=first.episode.source_type if first else "unknown",
        authors=list(map(shown_name, first.episode.authors if first and not version.records else ())),
        episodes=version.records or len(version.parts),
        left_out=version.about.left_out,
        import_id=version.origin,
    )


def _loaded(memory: Memory, parts: Iterable[str]) -> list[Logged]:
    return list(filter(None, map(memory.episodes.load, parts)))


def _are_the_owners(parts: Iterable[Logged]) -> bool:
    return all(part.episode.source_type == "owner" for part in parts)


def _without(lines: list[str], others: list[str]) -> list[str]:
    spare = Counter(others)
    left = []
    for line in lines:
        spare[line] -= 1
        left += [line] * (spare[line] < 0)
    return left
