"""`export`: all that a home holds, as JSON Lines and Markdown. The research bundle holds only what may be shared."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, get_args

from stillhouse.chat import Actions
from stillhouse.contemplation import Insights
from stillhouse.export.withholding import Censor
from stillhouse.memory.memory import Memory
from stillhouse.memory.patterns import Pattern
from stillhouse.memory.readers import Reader
from stillhouse.memory.states import State
from stillhouse.outbox import Outbox
from stillhouse.persona.audiences import changes_for, character_for
from stillhouse.persona.audit import Audit
from stillhouse.persona.files import CHARACTER, Change, read_files
from stillhouse.persona.history import revision_id
from stillhouse.persona.proposals import Status
from stillhouse.store.archives import packing
from stillhouse.store.database import Database
from stillhouse.store.files import atomic_writer, copy_atomically, new_folder, read_editable, write_atomically
from stillhouse.store.lineage import all_edges
from stillhouse.store.lock import alone_with_copies
from stillhouse.store.records import Record, canonical
from stillhouse.workspace import Workspace

EXPORT_FORMAT = 1
SUMMARY = "export.json"
PRIVATE = "private"


class Export(Record):
    format: int = EXPORT_FORMAT
    made_at: datetime
    research: bool
    records: dict[str, int]
    """By file, or by folder of files."""

    withheld: dict[str, int]
    """How many texts the research bundle leaves out, by the reason."""


class _Revision(Record):
    id: str
    at: datetime
    action: str
    changes: list[Change]


def export_home(workspace: Workspace, folder: str | Path, *, research: bool) -> Export:
    with alone_with_copies(workspace.home), new_folder(folder) as scratch:
        return _write(workspace, scratch, research)


def stream_export(workspace: Workspace, file: IO[bytes], *, research: bool) -> None:
    with alone_with_copies(workspace.home) as scratch, packing(file) as archive:
        _write(workspace, scratch, research)
        for path in sorted(filter(Path.is_file, scratch.rglob("*"))):
            archive.add(path.relative_to(scratch).as_posix(), path)


def shareable_texts(workspace: Workspace, without: Iterable[str]) -> Iterator[str]:
    """All that a research bundle could hold, apart from the patterns with these ids."""
    yield from read_files(workspace.home.root).texts.values()
    yield from _texts_in(_revisions(workspace.database, Reader.OWNER))
    yield from workspace.memory.patterns.texts_except(without)


def _texts_in(revisions: Iterable[_Revision]) -> Iterator[str]:
    return (text for revision in revisions for c in revision.changes for text in (c.path, c.before, c.after) if text)


def _write(workspace: Workspace, folder: Path, research: bool) -> Export:
    texts = workspace.read_character().texts
    shown = character_for(workspace.database, texts, Reader.PUBLIC if research else Reader.OWNER)
    markdown = {f"character/{path}": text for path, text in shown.items()}
    censor = Censor(workspace.memory, workspace.secrets)
    reports = sorted(workspace.home.root.glob("reports/[!.]*.md"))
    if research:  # Reports are written for the owner.
        censor.withheld[PRIVATE] = len(texts) - len(shown) + len(reports)
    else:
        markdown |= {f"reports/{path.name}": read_editable(path) for path in reports}
    with workspace.database.transaction(read_only=True):
        tables = _for_research(workspace, censor, markdown.values()) if research else _everything(workspace)
        records = {name: _write_lines(folder / name, rows) for name, rows in tables.items()}
    for name, text in markdown.items():
        path, text = (censor.path(name), censor.text(text)) if research else (name, text)
        write_atomically(folder / path, text)
    names = [*markdown, *(() if research else _copy_the_rest(workspace.home.root, folder))]
    records |= {part: sum(name.startswith(part) for name in names) for part in ("character/", "reports/")}
    summary = Export(made_at=workspace.clock(), research=research, records=records, withheld=+censor.withheld)
    write_atomically(folder / SUMMARY, summary.model_dump_json(indent=2) + "\n")
    return summary


def _copy_the_rest(root: Path, folder: Path) -> Iterator[str]:
    """The character's files that the agent does not read, such as a skill's references."""
    for path in sorted(path for part in CHARACTER for path in (root / part, *root.glob(f"{part}/**/[!.]*"))):
        name = Path("character", path.relative_to(root))
        if path.is_file() and not (folder / name).exists() and not any(part[0] == "." for part in name.parts):
            copy_atomically(path, folder / name)
            yield name.as_posix()


def _everything(workspace: Workspace) -> dict[str, Iterable[Record]]:
    database = workspace.database
    return {
        "episodes.jsonl": workspace.memory.episodes.all(),
        "decisions.jsonl": workspace.memory.episodes.decisions(),
        "patterns.jsonl": _patterns(workspace.memory, Reader.OWNER, workspace.clock(), without=["erased"]),
        "revisions.jsonl": _revisions(workspace.database, Reader.OWNER),
        "proposals.jsonl": reversed(workspace.gate.proposals.with_status(*get_args(Status))),
        "answers.jsonl": Actions(database).all(),
        "outcomes.jsonl": reversed(Actions(database).outcomes()),
        "drafts.jsonl": Outbox(database).all(),
        "insights.jsonl": reversed(Insights(database, Reader.OWNER).latest(-1)),
        "lineage.jsonl": all_edges(database),
    }


def _for_research(workspace: Workspace, censor: Censor, markdown: Iterable[str]) -> dict[str, Iterable[Record]]:
    # What the owner has thrown out is not theirs to be known by.
    thrown_out: list[State] = ["erased", "withdrawn", "retracted"]
    patterns = list(_patterns(workspace.memory, Reader.PUBLIC, workspace.clock(), without=thrown_out))
    censor.withheld[PRIVATE] += len(workspace.memory.patterns.not_in_states(*thrown_out)) - len(patterns)
    revisions = list(_revisions(workspace.database, Reader.PUBLIC))
    censor.look_for_quotes([*markdown, *_texts_in(revisions), *(pattern.text for pattern in patterns)])
    return {
        "patterns.jsonl": map(censor.pattern, patterns),
        "revisions.jsonl": (r.model_copy(update={"changes": list(map(censor.change, r.changes))}) for r in revisions),
    }


def _patterns(memory: Memory, reader: Reader, now: datetime, without: Iterable[State]) -> Iterator[Pattern]:
    numbers = memory.audiences.patterns_for(reader, memory.patterns.not_in_states(*without))
    return (memory.patterns.get(number, now) for number in numbers or ())


def _revisions(database: Database, reader: Reader) -> Iterator[_Revision]:
    for event in Audit(database).revisions():
        changes = changes_for(database, event, reader)
        if changes:
            yield _Revision(id=revision_id(event.revision), at=event.at, action=event.action, changes=changes)


def _write_lines(path: Path, rows: Iterable[Record]) -> int:
    with atomic_writer(path) as file:
        return sum(bool(file.write(canonical(row) + b"\n")) for row in rows)
