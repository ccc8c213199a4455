"""Copying a home, bringing a copy back, and checking that its logs are intact."""

import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.homes import is_local, locate, opened
from stillhouse_cli.terminal import count_and_names, show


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
    from stillhouse.store import utc_now

    if file == "-" and (as_json or sys.stdout.isatty() or not is_local(home)):
        fail("- needs a pipe or a redirection, a home on this machine, and no --json. Name a file.")
    with expected_failures():
        if file == "-":
            stream_backup(locate(home), sys.stdout.buffer, utc_now())
            return
        if is_local(home):  # Not opened, since that would migrate it.
            made = back_up(locate(home), file, utc_now())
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
    from stillhouse.store import expanded, utc_now

    if not is_local(home):
        fail("A server's home cannot be restored from afar. Run this where it lives, or name a folder with --home.")
    with expected_failures(), nullcontext(sys.stdin.buffer) if file == "-" else expanded(file).open("rb") as packed:
        made = backup.restore(locate(home), packed, "The input" if file == "-" else file, utc_now())
    lines = [f"Restored {made.episodes:,} episode(s) and {made.patterns:,} pattern(s) to {made.home}."]
    if made.kept_markdown:
        lines.append("The home's own files were still there, and are kept.")
    if made.missing_files:
        missing = count_and_names(made.missing_files)
        lines.append(f"It lacks these, which you can unpack from the backup's home/: {missing}")
    if made.paused:
        lines.append("Outward action is paused. Look at `stillhouse outbox`, and then `stillhouse resume`.")
    show(made, [*lines, *made.problems], as_json=as_json)
    if made.problems:
        fail("It is restored, but was damaged before it was backed up. An older backup may be sound.")


@app.command()
def verify(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Look for edited, removed or reordered records in the episode log and the audit log."""
    with opened(home) as agent:
        result = agent.verify()
    intact = f"All {result.records:,} record(s) are intact. The chain's head is {result.head}."
    show(
        result,
        result.problems or [intact, f"The audit log is intact. Its head is {result.audit_head}."],
        as_json=as_json,
    )
    if not result.ok:
        fail("The state is not as it was written. Restore the files named from a backup.")
