"""Importing without a terminal: send files, read the preview, and say yes."""

from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from starlette.datastructures import UploadFile
from starlette.responses import Response

from stillhouse.errors import BadInput, Conflict
from stillhouse.importing import ImportReport, Speaker, Terms
from stillhouse.progress import Progress
from stillhouse.workspace import Workspace
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.uploads import Upload
from stillhouse_api.console.visits import PAGE_SIZE, Visit

PAGE = "/imports"
TASK = "import"

pages = Pages("documents")


@pages.get(PAGE)
def imports(visit: Visit) -> Response:
    task = visit.console.imports.about(TASK)
    found = visit.agent.imports(limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("documents/imports", found=found, task=task, upload=visit.console.upload)


@pages.post(f"{PAGE}/files", imports, takes_files=True)
def send_files(visit: Visit) -> Response:
    files = files_sent(visit)
    terms = _terms_of_the_replaced(visit, files) if visit.text("replaces") else _terms(visit)
    _give_up(visit)
    upload = Upload(terms, visit.text("encoding") or None)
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
    upload.terms = replace(upload.terms, replace=upload.terms.replace or "replace" in visit.fields)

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


def files_sent(visit: Visit) -> list[UploadFile]:
    files: list[UploadFile] = visit.request.state.files
    if not files:
        raise BadInput("No file was chosen. Drop a file, a zip or a folder first.")
    return files


def _terms(visit: Visit) -> Terms:
    speaker = Speaker(bool(visit.text("as_owner")), me=tuple(filter(str.strip, visit.text("me").split(";"))))
    return Terms(speaker, public="public" in visit.fields)


def _terms_of_the_replaced(visit: Visit, files: list[UploadFile]) -> Terms:
    """The new file takes the earlier one's name, which is how an import knows what it replaces."""
    earlier = visit.agent.document(visit.text("replaces"))
    name = PurePosixPath(earlier.name)
    if [PurePosixPath(file.filename or "").suffix.lower() for file in files] != [name.suffix.lower()]:
        raise BadInput(f"Only one {name.suffix} file can replace {name}. For another kind, add that and erase this.")
    files[0].filename = f"{name.name}/{name}" if name.parent.name else earlier.name
    return Terms(Speaker(is_owner=earlier.source_type == "owner"), public=False, replace=True)


def _give_up(visit: Visit) -> None:
    task = visit.console.imports.about(TASK)
    if task and task.is_running:
        raise Conflict("The last files are still being read. Try again when that has finished.")
    if visit.console.upload:
        visit.console.upload.discard()
    visit.console.upload = None
