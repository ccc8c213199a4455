"""Moving in and moving out."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from stillhouse.backup import stream_backup
from stillhouse.erasure import Erasure
from stillhouse.export import stream_export
from stillhouse.importing import CarriedFiles, Format, ImportReport, Input, MovedIn, Speaker, import_inputs, move_in
from stillhouse.progress import no_progress
from stillhouse.store import CHUNK_BYTES
from stillhouse_api.calls import Body, Call, Owner

router = APIRouter(tags=["moving"])

MAX_UPLOAD_BYTES = 256 * 1024 * 1024
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_ARCHIVE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/gzip": {}}}}

Label = Annotated[str | None, Query(max_length=255)]


class Erasing(Body):
    episodes: list[str] = []
    author: str | None = None
    apply: bool = False


class Arrival(CarriedFiles, Body):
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


@router.get("/backup", response_class=StreamingResponse, responses=_ARCHIVE)
def backup(call: Owner) -> StreamingResponse:
    """The file that `stillhouse restore` takes."""
    return _archive(call, "backup", lambda file: stream_backup(call.host.home, file, call.host.clock()))


@router.get("/export", response_class=StreamingResponse, responses=_ARCHIVE)
def export(call: Owner, research: bool = False) -> StreamingResponse:
    """What `stillhouse export` writes, as a gzipped tar."""
    with call.workspace() as workspace:
        return _archive(call, "export", lambda file: stream_export(workspace, file, research=research))


@router.post("/erasures")
def erase(call: Owner, body: Erasing) -> Erasure:
    """Without `apply` it is only a preview."""
    with call.agent() as agent:
        return agent.erase(*body.episodes, author=body.author, apply=body.apply)


def _archive(call: Call, name: str, write: Callable[[IO[bytes]], None]) -> StreamingResponse:
    """Made whole before any of it is sent, so that a failure is an error and not a short file."""
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile(dir=call.host.home.state))
        write(file)
        headers = {"Content-Length": str(file.tell()), "Content-Disposition": f"attachment; filename={name}.tar.gz"}
        return StreamingResponse(_chunks(file, stack.pop_all()), headers=headers, media_type="application/gzip")


def _chunks(file: IO[bytes], closing: ExitStack) -> Iterator[bytes]:
    with closing:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
