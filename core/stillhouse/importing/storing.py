"""`import`: stores what some files hold in a home."""

from collections.abc import Iterable
from contextlib import suppress

from stillhouse.errors import CallFailed, EmbedderChanged, ModelUnavailable
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer, ImportReport
from stillhouse.importing.plain import Speaker
from stillhouse.importing.syncing import missing_from, take_in
from stillhouse.progress import Progress, no_progress
from stillhouse.workspace import Workspace

MOST_EMBEDDED_AT_IMPORT = 1000


def import_inputs(
    workspace: Workspace,
    inputs: Iterable[Input],
    speaker: Speaker,
    report: ImportReport,
    progress: Progress = no_progress,
    *,
    sync: bool = False,
) -> ImportReport:
    """A note always takes the place of what its file held before. With `sync`, so do a file's records."""
    with workspace.writing("import"):
        importer = Importer(workspace.memory, workspace.clock, speaker, workspace.secrets, report, sync=sync)
        importer.run(inputs)
        report.outdated += take_in(
            workspace.memory, workspace.home.root, importer.contents, workspace.clock(), sync=sync
        )
        if report.patterns or (report.duplicates and workspace.memory.vectors.lacking()):  # A second try, perhaps.
            try:
                workspace.embed_patterns(progress)
            except (ModelUnavailable, CallFailed) as error:
                workspace.notify(f"Only keywords find the new patterns until the next `distill`. {error}")
        return report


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
