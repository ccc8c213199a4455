"""How `imports` shows the files that a home holds."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillhouse_cli.terminal import quoted, show, table, warn

if TYPE_CHECKING:
    from stillhouse.importing import Contents, FileChange, HeldFile

LINES_SHOWN = 20
WITHHELD = "An outsider's words are left out. --raw shows them."


def show_files(files: "list[HeldFile]", as_json: bool) -> None:
    lines = [line for file in files for line in _file_lines(file)]
    show(files, lines or ["It holds no such file. `stillhouse import PATH` adds some."], as_json=as_json)


def show_changes(changes: "list[FileChange]", limit: int, as_json: bool) -> None:
    lines = [line for change in changes for line in _change_lines(change)]
    show(changes, lines or ["No file has changed."], as_json=as_json)
    if any(change.added is None for change in changes):
        warn(WITHHELD)
    if len(changes) == limit:
        warn(f"These are the latest {limit:,}. --limit shows more.")


def show_document(document: "Contents", as_json: bool) -> None:
    from stillhouse.text import as_text

    facts = {"title": document.title, "aliases": ", ".join(document.aliases)} | document.properties
    known = "\n".join(table({name: value for name, value in facts.items() if value}))
    show(document, [*_file_lines(document), *quoted(known), *quoted(as_text(document.blocks or []))], as_json=as_json)
    if document.blocks is None:
        warn(
            WITHHELD if document.source_type != "owner" and not document.is_an_export else "An export has no one text."
        )


def _file_lines(file: "HeldFile") -> Iterator[str]:
    whose = "yours" if file.source_type == "owner" else "outsiders'"
    yield f"{file.id}  {file.changed_at.astimezone():%Y-%m-%d}  {whose:<10}  {file.name}"
    yield from (f"  {sentence}" for sentence in file.left_out)


def _change_lines(change: "FileChange") -> Iterator[str]:
    name = f"{change.earlier_name} -> {change.name}" if change.earlier_name else change.name
    counts = (
        f"  (+{change.lines_added:,} -{change.lines_removed:,})" if change.lines_added + change.lines_removed else ""
    )
    yield f"{change.at.astimezone():%Y-%m-%d %H:%M}  {change.action:<7}  {name}{counts}"
    for sign, lines, count in (("-", change.removed, change.lines_removed), ("+", change.added, change.lines_added)):
        yield from (marked for line in (lines or [])[:LINES_SHOWN] for marked in quoted(line, f"  {sign} "))
        if lines and count > LINES_SHOWN:
            yield f"  {sign} ... and {count - LINES_SHOWN:,} more"
