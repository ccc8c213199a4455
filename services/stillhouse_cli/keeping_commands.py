"""Commands that copy a home, bring a copy back, and erase."""

import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, YesOption, app, expected_failures, fail, is_local, opened
from stillhouse_cli.lines import dependent_lines
from stillhouse_cli.terminal import listed, show, table, warn

if TYPE_CHECKING:
    from stillhouse.erasure import Erasure

MOST_LISTED = 20


@app.command()
def backup(
    file: Annotated[
        str | None, typer.Argument(help="A new file, a folder, or - for standard output. Default: the home's backups/.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the home and its memory into one file, without tokens or keys. The agent may go on meanwhile."""
    from stillhouse.backup import back_up, stream_backup
    from stillhouse.store import Home, utc_now

    if file == "-" and (as_json or sys.stdout.isatty() or not is_local(home)):
        fail("- needs a pipe or a redirection, a home on this machine, and no --json. Name a file.")
    with expected_failures():
        if file == "-":
            stream_backup(Home.locate(home, os.environ), sys.stdout.buffer, utc_now())
            return
        if is_local(home):  # Not opened, since that would migrate it.
            made = back_up(Home.locate(home, os.environ), file, utc_now())
        else:
            with opened(home) as agent:
                made = agent.backup(file)
    show(
        made,
        [f"Backed up to {made.path} ({made.bytes / 1e6:,.1f} MB). It holds raw text: keep it private."],
        as_json=as_json,
    )


@app.command()
def restore(
    file: Annotated[str, typer.Argument(help="A backup, or - for standard input.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a backup, and make a home of it. It overwrites nothing."""
    from stillhouse import backup
    from stillhouse.store import Home, expanded, utc_now

    if not is_local(home):
        fail("A server's home cannot be restored from afar. Run this where it lives, or name a folder with --home.")
    with expected_failures(), nullcontext(sys.stdin.buffer) if file == "-" else expanded(file).open("rb") as packed:
        made = backup.restore(Home.locate(home, os.environ), packed, "The input" if file == "-" else file, utc_now())
    lines = [f"Restored {made.episodes:,} episode(s) and {made.patterns:,} pattern(s) to {made.home}."]
    lines += ["The home's own files were still there, and are kept."] * made.kept_markdown
    if made.missing_files:
        lines += [f"It lacks these, which you can unpack from the backup's home/: {_some(made.missing_files)}"]
    lines += ["Outward action is paused. Look at `stillhouse outbox`, and then `stillhouse resume`."] * made.paused
    show(made, [*lines, *made.problems], as_json=as_json)
    if made.problems:
        fail("It is restored, but was damaged before it was backed up. An older backup may be sound.")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(help="A new folder.")] = Path("stillhouse-export"),
    research: Annotated[
        bool, typer.Option("--research", help="Only character history, patterns and reports, with no outside text.")
    ] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write what the home holds as JSON Lines and Markdown."""
    with opened(home) as agent:
        made = agent.export(folder, research=research)
    advice = "It holds outsiders' raw text. --research makes one to share."
    if research:
        advice = f"Withheld: {listed(made.withheld)}. Your own notes are in it, so read it before you share it."
    counts = table({f"  {name}": f"{count:,}" for name, count in made.records.items()})
    show(made, [f"Exported to {folder}:", *counts, advice], as_json=as_json)


@app.command()
def erase(
    episodes: Annotated[list[str] | None, typer.Argument(metavar="[EPISODE]...", help="As `why` shows them.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Every episode that this author touched.")] = None,
    yes: YesOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove episodes for good, with the text, vectors and journals that came from them. It previews first."""
    with opened(home) as agent:
        result = agent.erase(*episodes or (), author=author, apply=yes)
        show(result, _erasure_lines(result), as_json=as_json)
        if not (yes or as_json) and sys.stdin.isatty() and typer.confirm("Erase this? There is no undo.", err=True):
            result = agent.erase(*episodes or (), author=author, apply=True)
    warn("Erased." if result.applied else "This was a preview, and nothing has changed. Add --yes to erase it.")


def _erasure_lines(result: "Erasure") -> Iterator[str]:
    going = {
        "Episodes": result.episodes,
        "Patterns": result.patterns,
        "Answers and drafts": result.answers,
        "Proposals": result.proposals,
        "Insights": result.insights,
        "Journals of runs": result.runs,
    }
    yield from table({title: _some(ids) for title, ids in going.items()})
    if result.same_words:
        yield f"These have a passage that begins alike, and stay unless you name them too: {_some(result.same_words)}"
    yield from dependent_lines(result.dependents, "these episodes")
    if result.backups:
        yield f"The backups still hold it all, until they are rotated out or you delete them: {_some(result.backups)}"


def _some(names: list[str]) -> str:
    shown = " ".join(names[:MOST_LISTED]) + (" ... (--json lists all)" if len(names) > MOST_LISTED else "")
    return f"{len(names):,}  {shown}".strip()
