"""`import`: stores what some files hold in a home."""

from collections.abc import Iterable

from stillhouse.errors import CallFailed, ModelUnavailable
from stillhouse.importing.finding import Input
from stillhouse.importing.importer import Importer, ImportReport
from stillhouse.importing.plain import Speaker
from stillhouse.progress import Progress
from stillhouse.workspace import Workspace


def import_inputs(
    workspace: Workspace, inputs: Iterable[Input], speaker: Speaker, report: ImportReport, progress: Progress
) -> ImportReport:
    with workspace.writing("import"):
        Importer(workspace.memory, workspace.clock, speaker, workspace.secrets, report).run(inputs)
        if report.patterns or (report.duplicates and workspace.memory.vectors.lacking()):  # A second try, perhaps.
            try:
                workspace.embed_patterns(progress)
            except (ModelUnavailable, CallFailed) as error:
                workspace.notify(f"Only keywords find the new patterns until the next `distill`. {error}")
        return report
