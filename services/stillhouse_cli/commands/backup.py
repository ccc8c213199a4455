"""Copying a home, bringing a copy back, mending a damaged one, and checking that its logs are intact."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.homes import is_local, locate, opened
from stillhouse_cli.terminal import count_and_names, show

if TYPE_CHECKING:
    from stillhouse.backup import Repair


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
    lines = [f"Restored {_holdings(made.episodes, made.patterns)} to {made.home}."]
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
def repair(
    backup_file: Annotated[
        Path | None, typer.Option("--from", help="A backup that is kept elsewhere. It is tried first.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask, even if no backup has what is lost.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mend a missing or damaged database or log, from the newest good backup and all that the log holds since."""
    from stillhouse import backup
    from stillhouse.store import expanded, utc_now

    def confirm(lacking: str) -> bool:
        return yes or as_json or not sys.stdin.isatty() or typer.confirm(f"{lacking} Go on?", err=True)

    if not is_local(home):
        fail("A server's home cannot be repaired from afar. Stop the server, and run this where it lives.")
    with expected_failures():
        made = backup.repair(locate(home), backup_file and expanded(backup_file), utc_now(), confirm)
    show(made, [*_repair_lines(made), *made.problems], as_json=as_json)
    if made.problems:
        fail("Some damage is left. `stillhouse restore` with a backup makes a sound home of that day.")


def _holdings(episodes: int, patterns: int) -> str:
    """A home that was never distilled has no patterns, and a zero would read as a loss."""
    return f"{episodes:,} episode(s)" + (f" and {patterns:,} pattern(s)" if patterns else "")


def _repair_lines(made: "Repair") -> Iterator[str]:
    if not (made.database_problem or made.kept_aside or made.records_from_backups or made.records_lost):
        yield "Nothing was damaged."
        return
    yield from (f"Passed over: {why}" for why in made.passed_over)
    if made.database_problem:
        yield made.database_problem
        base = f"{made.backup} and the later" if made.backup else "the"
        yield f"The database was made anew from {base} {made.records_from_log:,} record(s) of the log."
    if made.records_from_backups:
        yield f"Records of the log that a backup had: {count_and_names(list(map(str, made.records_from_backups)))}"
    if made.records_lost:
        yield f"Records that are lost, as the log now says: {count_and_names(list(map(str, made.records_lost)))}"
        yield "If one was a decision and the database was lost too, make that decision again."
    if made.kept_aside:
        yield f"The damaged files are in {made.kept_aside}. They hold raw text: remove them once you are content."
    yield f"The home has {_holdings(made.episodes, made.patterns)}."
    if made.database_problem:
        yield "The notes, cases and decisions in the log can be used at once."
        yield "Proposals, drafts and thoughts that were waiting are not in the log, so the latest of them are gone."
        yield f"The next distill will read {made.undistilled:,} episode(s). A server runs one each night."
    if made.standing_was_lost:
        yield (
            f"The log does not say what the agent's standing was, so it is now {made.standing}, the least allowed. "
            "Let it earn more, or raise standing.floor."
        )
    if made.paused:
        yield "Outward action is paused. Look at `stillhouse outbox`, and then `stillhouse resume`."


@app.command()
def verify(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Look for edited, removed or reordered records in the episode log and the audit log."""
    with opened(home) as agent:
        result = agent.verify()
    intact = f"All {result.records:,} record(s) are intact. The chain's head is {result.head}."
    audit = (
        f"Its head is {result.audit_head}." if result.audit_head.strip("0") else "Nothing has been entered in it yet."
    )
    show(result, result.problems or [intact, f"The audit log is intact. {audit}"], as_json=as_json)
    if not result.ok:
        fail("The state is not as it was written. Run `stillhouse repair`.")
