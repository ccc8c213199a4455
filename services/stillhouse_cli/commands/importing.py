"""Bringing files in."""

import shutil
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from stillhouse_cli.app import HomeOption, JsonOption, RawOption, YesOption, app, expected_failures, fail
from stillhouse_cli.documents import show_changes, show_document, show_files
from stillhouse_cli.homes import adapter_folder, is_local, opened
from stillhouse_cli.terminal import MOST_NAMED, is_read_by_a_person, listed, progress_bar, quoted, show, table, warn

if TYPE_CHECKING:
    from stillhouse import Agent
    from stillhouse.importing import ImportReport
    from stillhouse.memory import Import

MOST_IMPORTS = 1000


@app.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Files, folders of them, or - for standard input.")
    ],
    as_owner: Annotated[bool, typer.Option("--as-owner", help="They are your own words.")] = False,
    me: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Your name or address in mail and group chats. Repeatable.")
    ] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="They are this outsider's words.")] = None,
    format_: Annotated[
        Literal["jsonl", "json", "csv", "note"] | None, typer.Option("--format", help="Default: by the file's content.")
    ] = None,
    sync: Annotated[bool, typer.Option("--sync", help="Follow any file of records as a note is followed.")] = False,
    keep: Annotated[bool, typer.Option("--keep", help="Only add, even if the folder has lost files.")] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as cp1250. Default: detected.")] = None,
    public: Annotated[
        bool | None, typer.Option("--public/--private", help="Whether public texts and assistants may draw on it.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be stored, and store nothing.")] = False,
    yes: YesOption = False,
    take_key: Annotated[bool, typer.Option("--take-key", help="Also take that home's Moltbook key.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store notes, documents, mail, exported chats, tables, or a whole contemplative-agent home."""

    from stillhouse.memory import ANONYMOUS

    def confirm(diff: str) -> bool:
        if yes or as_json or not sys.stdin.isatty():
            return yes
        warn("\n".join(quoted(diff)))
        return typer.confirm("Make this the agent's character? `stillhouse rollback` can undo it.", err=True)

    if take_key and not dry_run:
        _take_key(paths[0], home)
    is_unsaid = not (as_owner or author or me)
    if is_unsaid and sys.stdin.isatty() and is_read_by_a_person(as_json) and not (yes or dry_run or Path("-") in paths):
        with opened(home) as agent:
            as_owner = _are_the_owners(agent, paths)
        is_unsaid = False
    with opened(home) as agent, progress_bar() as progress, TemporaryDirectory() as scratch:
        files = [_saved_input(Path(scratch)) if str(path) == "-" else path for path in paths]
        report = agent.import_paths(
            *files,
            as_owner=as_owner,
            author=author,
            format=format_,
            sync=sync,
            keep=keep,
            me=me or (),
            encoding=encoding,
            public=public,
            dry_run=dry_run,
            confirm=confirm,
            progress=progress,
        )
    if take_key:
        report.not_carried = [line for line in report.not_carried if "--take-key" not in line]
    for problem in report.problems:
        warn(f"{problem.file.removeprefix(f'{scratch}/')}:{problem.line}: {problem.reason}")
    if report.bad_lines > len(report.problems):
        warn(f"... and {report.bad_lines - len(report.problems):,} more bad lines.")
    if len(report.skipped_files) > sum(report.not_read.values()):
        warn(f"Passed over {len(report.skipped_files)} other file(s), such as {report.skipped_files[0]}.")
    for file, name in islice(report.encodings.items(), MOST_NAMED):
        warn(f"{file} was read as {name}. If its letters are wrong, give --encoding.")
    if len(report.encodings) > MOST_NAMED:
        warn(f"... and {len(report.encodings) - MOST_NAMED:,} more that are not in Unicode. --json lists them.")
    for doubt in report.doubts:
        warn(doubt)
    if report.unembedded:
        warn(f"Keywords find it all now. {report.unembedded:,} excerpt(s) wait for `serve` or `distill` to embed them.")
    show(report, _report_lines(report), as_json=as_json)
    if is_unsaid and ANONYMOUS in report.authors and not as_json:
        warn("They are kept as an outsider's words. If they are your own, import them again with --as-owner.")
    if report.episodes and not (dry_run or as_json):
        raw = " --raw" if "outsiders" in report.voices and not is_read_by_a_person() else ""
        warn(f'Next: ask with `stillhouse ask "..."`, or look it up with `stillhouse search WORDS --excerpts{raw}`.')
    if report.bad_lines and not (report.episodes or report.patterns or report.events or report.duplicates):
        fail("No line could be read. Mend the lines above, and import again.")


@app.command()
def imports(
    folder: Annotated[str, typer.Argument(help="With --files: only this folder, file or import.")] = "",
    files: Annotated[bool, typer.Option("--files", help="List the files that it recalls.")] = False,
    changes: Annotated[bool, typer.Option("--changes", help="List what was added, edited and removed.")] = False,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="With --changes: from this day on.")] = None,
    document: Annotated[str | None, typer.Option("--show", metavar="ID", help="Show a file as it was read.")] = None,
    raw: RawOption = False,
    limit: Annotated[int | None, typer.Option(help="The most to show. Default: 100, or all files.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what was imported. `erase` takes an import's id, or a file's."""
    if files + changes + bool(document) > 1 or (folder and not files) or (since and not changes):
        fail("Give one of --files [FOLDER], --changes [--since DATE] and --show ID.")
    raw = raw or is_read_by_a_person(as_json)
    most = 100 if limit is None else limit
    with opened(home) as agent:
        if files:
            show_files(agent.files(folder, limit=limit), as_json)
        elif changes:
            show_changes(agent.changes(since=since, raw=raw, limit=most), most, as_json)
        elif document:
            show_document(agent.document(document, raw=raw), as_json)
        else:
            _show_imports(agent.imports(limit=most), as_json)


def _show_imports(found: "list[Import]", as_json: bool) -> None:
    lines = [
        f"{it.id}  {it.at:%Y-%m-%d}  {it.episodes:,} episode(s), {it.undistilled:,} to distill, "
        f"{'public' if it.is_public else 'partly public' if it.public_episodes else 'private'}  {it.name}"
        for it in found
    ]
    show(found, lines or ["There are none. `stillhouse import PATH` makes one."], as_json=as_json)


def _are_the_owners(agent: "Agent", paths: list[Path]) -> bool:
    """It asks once for each path. What names its own authors needs no answer."""
    from stillhouse.importing import has_unsigned_words, origin_of
    from stillhouse.store import expanded

    known = {it.id: it.as_owner for it in agent.imports(limit=MOST_IMPORTS)}
    answers = {known.get(origin_of(path).id) for path in map(expanded, paths) if has_unsigned_words(path)}
    if answers == {True}:
        warn("As before, they are taken as your own words. --author NAME says otherwise.")
    if len(answers) > 1 or None in answers:
        warn("Your own words are trusted at once. Anyone else's are found too, but are never taken as your word.")
        return typer.confirm("Did you write these yourself?", err=True)
    return answers == {True}


def _report_lines(report: "ImportReport") -> Iterator[str]:
    others = {
        "already stored": report.duplicates,
        "no longer recalled": report.outdated,
        "companion records": report.companions,
        "events with nothing to read": report.events,
        "bad lines": report.bad_lines,
    }
    patterns = f" and {report.patterns:,} pattern(s)" if report.patterns else ""
    verb = "Would import" if report.dry_run else "Imported"
    yield f"{verb} {report.episodes:,} episode(s){patterns} from {report.files} file(s)."
    yield from table(report.summary())
    yield from report.remarks()
    if any(others.values()):
        yield f"Also: {listed({name: count for name, count in others.items() if count})}."
    for title, lines in (("Carried", report.carried), ("Not carried", report.not_carried)):
        if lines:
            yield title
            yield from (f"  {line}" for line in lines)
    if report.revision:
        yield f"To undo the change of character: `stillhouse rollback {report.revision}`."


def _saved_input(folder: Path) -> Path:
    start = sys.stdin.buffer.read(4096)
    path = folder / ("input.json" if start.lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff").startswith(b"[") else "input.jsonl")
    with path.open("wb") as file:
        file.write(start)
        shutil.copyfileobj(sys.stdin.buffer, file)
    return path


def _take_key(source: Path, home: Path | None) -> None:
    from stillhouse.importing import key_in
    from stillhouse.store import expanded

    with expected_failures():
        try:
            from stillhouse_moltbook.errors import AdapterError
        except ModuleNotFoundError:
            fail("The key belongs beside the adapter. Put it into .env as MOLTBOOK_API_KEY, and leave out --take-key.")
        if not is_local(home):
            fail("A key is never sent to a server. Give it to the adapter as MOLTBOOK_API_KEY, without --take-key.")
        try:
            adapter_folder(home).adopt_key(key_in(expanded(source)))
        except AdapterError as error:
            fail(str(error))
    warn("The key is now this home's. Stop the other agent, or both will post under one name.")
