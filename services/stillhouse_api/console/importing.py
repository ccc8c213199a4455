"""Importing without a terminal: send files, read the preview, and say yes."""

from dataclasses import replace
from functools import partial

from starlette.responses import Response

from stillhouse.errors import BadInput, Conflict
from stillhouse.importing import ImportReport, Speaker, Terms
from stillhouse.progress import Progress
from stillhouse.workspace import Workspace
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.uploads import Upload
from stillhouse_api.console.visits import PAGE_SIZE, Visit

PAGE = "/memory/imports"
TASK = "import"

pages = Pages("memory")


@pages.get(PAGE)
def imports(visit: Visit) -> Response:
    task = visit.console.imports.about(TASK)
    found = visit.agent.imports(limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("memory/imports", found=found, task=task, upload=visit.console.upload)


@pages.post(f"{PAGE}/files", imports, takes_files=True)
def send_files(visit: Visit) -> Response:
    files = visit.request.state.files
    if not files:
        raise BadInput("No file was chosen. Drop a file, a zip or a folder first.")
    speaker = Speaker(bool(visit.text("as_owner")), me=tuple(filter(str.strip, visit.text("me").split(";"))))
    _give_up(visit)
    upload = Upload(Terms(speaker, public="public" in visit.fields), visit.text("encoding") or None)
    visit.console.upload = upload
    upload.keep(files, visit.workspace.home.state)
    visit.console.imports.start(TASK, partial(upload.read, dry_run=True))
    return visit.go(PAGE)


@pages.post(f"{PAGE}/confirm")
def confirm(visit: Visit) -> Response:
    console = visit.console
    upload = console.upload
    if upload is None or upload.id != visit.text("upload"):
        raise Conflict("Those files are no longer here. Send them again.")
    upload.terms = replace(upload.terms, replace="replace" in visit.fields)

    def store(workspace: Workspace, progress: Progress) -> ImportReport:
        report = upload.read(workspace, progress, dry_run=False)
        upload.discard()
        console.upload = None
        return report

    console.imports.start(TASK, store)
    return visit.go(PAGE)


@pages.post(f"{PAGE}/cancel")
def cancel(visit: Visit) -> Response:
    _give_up(visit)
    return visit.go(PAGE, "Nothing was imported.")


def _give_up(visit: Visit) -> None:
    task = visit.console.imports.about(TASK)
    if task and task.is_running:
        raise Conflict("The last files are still being read. Try again when that has finished.")
    if visit.console.upload:
        visit.console.upload.discard()
    visit.console.upload = None
