"""`import`: stores what some files hold in a home."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from stillhouse.distill import DISTILL
from stillhouse.errors import CallFailed, EmbedderChanged, ModelUnavailable
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer
from stillhouse.importing.report import ImportReport
from stillhouse.importing.syncing import InHome, is_missing, missing_from, remove
from stillhouse.importing.terms import Terms
from stillhouse.memory.marks import add_earlier_versions
from stillhouse.progress import Progress, no_progress
from stillhouse.runs.runs import Runs
from stillhouse.store.records import digest
from stillhouse.text.clean import well_formed
from stillhouse.workspace import Workspace

MOST_EMBEDDED_AT_IMPORT = 1000
LEAST_MOVED = 0.5
CALLS_PER_EPISODE = 3  # Whether it teaches anything, its lesson, and a comparison.


def import_inputs(
    workspace: Workspace, inputs: Sequence[Input], terms: Terms, report: ImportReport, progress: Progress = no_progress
) -> ImportReport:
    importer = Importer(workspace.memory, workspace.home.root, workspace.clock, terms, workspace.secrets, report)
    report.dry_run = terms.dry_run
    with nullcontext() if terms.dry_run else workspace.writing("import"):
        importer.run(inputs, progress)
        pace = Runs(workspace.database).seconds_per_call(DISTILL.kind)
        report.distill_seconds = pace and round(pace * CALLS_PER_EPISODE * report.episodes)
        if terms.dry_run:
            return report
        # What this machine still has has not moved, even if the machine that uploads lacks it.
        report.originals = {key: share for key, share in report.originals.items() if is_missing(key)}
        if terms.public is False:
            for origin in {item.origin for item in inputs if item.origin}:
                add_earlier_versions(workspace.memory, origin.id, workspace.clock())
        if report.patterns or (report.duplicates and workspace.memory.vectors.lacking()):  # A second try, perhaps.
            try:
                workspace.embed_patterns(progress)
            except (ModelUnavailable, CallFailed) as error:
                workspace.notify(f"Only keywords find the new patterns until the next `distill`. {error}")
        return report


def key_of_contents(files: Mapping[str, Path]) -> str:
    """For an upload, which has no path. Another file of the same name is another import, with a mark of its own."""
    hashes = {}
    for name, path in files.items():
        with path.open("rb") as file:
            hashes[well_formed(name)] = hashlib.file_digest(file, "sha256").hexdigest()
    return digest(hashes)


def let_go(workspace: Workspace, folder: str, present: Iterable[str], *, dry_run: bool = False) -> ImportReport:
    """Of the files that a folder no longer has, by their keys. It comes first, so that a rename is recognised."""
    memory = workspace.memory
    in_home = InHome(workspace.home.root)
    report = ImportReport(dry_run=dry_run)
    with workspace.writing("import"), memory.database.transaction(keep=not dry_run):
        remove(memory, missing_from(memory, in_home(folder), map(in_home, present)), workspace.clock(), report)
    return report


def moved_away(report: ImportReport) -> list[str]:
    """The keys of the folders and files that are gone from this machine, and of which half or more has just come in."""
    moved = [key for key, share in report.originals.items() if round(share, 3) >= LEAST_MOVED and is_missing(key)]
    report.originals = {}
    return moved


def embed_if_few(workspace: Workspace, progress: Progress) -> int:
    """Without a server there is no background, and an import should not take hours. Return how many still wait."""
    waiting = workspace.memory.excerpt_vectors.waiting
    if 0 < waiting() <= MOST_EMBEDDED_AT_IMPORT:
        with workspace.writing("import"), suppress(ModelUnavailable, CallFailed, EmbedderChanged):
            workspace.embed_excerpts(progress)
    return waiting()
