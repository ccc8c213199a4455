"""Moving in and moving out."""

from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool

from stillhouse.importing.belongings import Belongings
from stillhouse.importing.finding import Format, Input
from stillhouse.importing.importer import ImportReport
from stillhouse.importing.plain import Speaker
from stillhouse.operations.learning import import_inputs
from stillhouse.operations.moving_in import MovedIn, move_in
from stillhouse.runs.progress import no_progress
from stillhouse_api.calls import Body, Owner

router = APIRouter(tags=["moving"])

MAX_UPLOAD_BYTES = 256 * 1024 * 1024
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}

Label = Annotated[str | None, Query(max_length=255)]


class Arrival(Belongings, Body):
    confirmation: str | None = None


@router.post("/imports", openapi_extra={"requestBody": _BYTES})
async def import_file(
    call: Owner,
    request: Request,
    format: Format = "jsonl",
    as_owner: bool = False,
    author: Label = None,
    name: Label = None,
) -> ImportReport:
    """The body is one file, as `stillhouse import` reads it. `name` is what a note is cited as."""
    speaker = Speaker(as_owner, author)

    def read(path: Path) -> ImportReport:
        with call.workspace() as workspace:
            file = Input(path, format, name or "upload")
            report = import_inputs(workspace, [file], speaker, ImportReport(), no_progress)
        report.problems = [problem.model_copy(update={"file": "upload"}) for problem in report.problems]
        return report

    too_large = HTTPException(413, f"An upload may have {MAX_UPLOAD_BYTES:,} bytes. Split the file.")
    if int(request.headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
        raise too_large
    with NamedTemporaryFile(dir=call.host.home.state, prefix=".upload-") as file:
        async for chunk in request.stream():
            if file.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                raise too_large
            file.write(chunk)
        file.flush()
        return await run_in_threadpool(read, Path(file.name))


@router.post("/belongings")
def bring_belongings(call: Owner, body: Arrival) -> MovedIn:
    """Take another agent's views and domain, and show the diff of its character. With `confirmation`, apply that."""
    with call.workspace() as workspace:
        return move_in(workspace, body, body.confirmation)
