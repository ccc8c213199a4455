"""`import`: stores what some files hold in a home."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from stillhouse.distill import DISTILL
from stillhouse.errors import CallFailed, EmbedderChanged, ModelUnavailable
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer, Terms
from stillhouse.importing.report import ImportReport
from stillhouse.importing.syncing import missing_from, take_in
from stillhouse.memory.marks import add_earlier_versions
from stillhouse.progress import Progress, no_progress
from stillhouse.runs.runs import Runs
from stillhouse.store.records import digest
from stillhouse.text.clean import well_formed
from stillhouse.workspace import Workspace

MOST_EMBEDDED_AT_IMPORT = 1000
CALLS_PER_EPISODE = 3  # Whether it teaches anything, its lesson, and a comparison.


def import_inputs(
    workspace: Workspace, inputs: Sequence[Input], terms: Terms, report: ImportReport, progress: Progress = no_progress
) -> ImportReport:
    """A document always takes the place of what its file held before. With `sync`, so do a file's records."""
    importer = Importer(workspace.memory, workspace.clock, terms, workspace.secrets, report)
    report.dry_run = terms.dry_run
    with nullcontext() if terms.dry_run else workspace.writing("import"):
        importer.run(inputs, progress)
        pace = Runs(workspace.database).seconds_per_call(DISTILL.kind)
        report.distill_seconds = pace and round(pace * CALLS_PER_EPISODE * report.episodes)
        if terms.dry_run:
            return report
        report.outdated += take_in(
            workspace.memory, workspace.home.root, importer.contents, workspace.clock(), sync=terms.sync
        )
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


def let_go(workspace: Workspace, folder: str, present: Iterable[str]) -> int:
    """Of the files that a folder no longer has, by their keys. Return how many episodes they held."""
    memory = workspace.memory
    root = workspace.home.root
    with workspace.writing("import"):
        return take_in(memory, root, missing_from(memory, root, folder, present), workspace.clock(), sync=True)


def embed_if_few(workspace: Workspace, progress: Progress) -> int:
    """Without a server there is no background, and an import should not take hours. Return how many still wait."""
    waiting = workspace.memory.excerpt_vectors.waiting
    if 0 < waiting() <= MOST_EMBEDDED_AT_IMPORT:
        with workspace.writing("import"), suppress(ModelUnavailable, CallFailed, EmbedderChanged):
            workspace.embed_excerpts(progress)
    return waiting()
