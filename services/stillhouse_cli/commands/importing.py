"""Bringing files in."""

import shutil
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from stillhouse_cli.app import HomeOption, JsonOption, YesOption, app, expected_failures, fail
from stillhouse_cli.homes import adapter_folder, is_local, opened
from stillhouse_cli.terminal import MOST_NAMED, listed, progress_bar, quoted, show, table, warn

if TYPE_CHECKING:
    from stillhouse.importing import ImportReport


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
    sync: Annotated[bool, typer.Option("--sync", help="Stop recalling what they no longer hold.")] = False,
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

    def confirm(diff: str) -> bool:
        if yes or as_json or not sys.stdin.isatty():
            return yes
        warn("\n".join(quoted(diff)))
        return typer.confirm("Make this the agent's character? `stillhouse rollback` can undo it.", err=True)

    if take_key and not dry_run:
        _take_key(paths[0], home)
    with opened(home) as agent, progress_bar() as progress, TemporaryDirectory() as scratch:
        files = [_saved_input(Path(scratch)) if str(path) == "-" else path for path in paths]
        report = agent.import_paths(
            *files,
            as_owner=as_owner,
            author=author,
            format=format_,
            sync=sync,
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
    if report.skipped_files:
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
    if report.episodes and not (dry_run or as_json):
        warn('Next: ask about it with `stillhouse ask "..."`, or look it up with `stillhouse search WORDS --excerpts`.')
    if report.bad_lines and not (report.episodes or report.patterns or report.events or report.duplicates):
        fail("No line could be read. Mend the lines above, and import again.")


@app.command()
def imports(
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what was imported. `erase` takes an import's id."""
    with opened(home) as agent:
        found = agent.imports(limit=limit)
    lines = [
        f"{it.id}  {it.at:%Y-%m-%d}  {it.episodes:,} episode(s), {it.undistilled:,} to distill, "
        f"{'public' if it.is_public else 'partly public' if it.public_episodes else 'private'}  {it.name}"
        for it in found
    ]
    show(found, lines or ["There are none. `stillhouse import PATH` makes one."], as_json=as_json)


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
