"""Downloading a backup or an export."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from stillhouse.backup import folder_with_room, stream_backup
from stillhouse.export import stream_export
from stillhouse.store import CHUNK_BYTES
from stillhouse_api.calls import Call, Checker

router = APIRouter(tags=["moving"])

_ARCHIVE: dict[int | str, dict[str, Any]] = {200: {"content": {"application/gzip": {}}}}


@router.get("/backup", response_class=StreamingResponse, responses=_ARCHIVE)
def backup(call: Checker) -> StreamingResponse:
    """The file that `stillhouse restore` takes."""
    return _archive(call, "backup", lambda file: stream_backup(call.host.home, file, call.host.clock()))


@router.get("/export", response_class=StreamingResponse, responses=_ARCHIVE)
def export(call: Checker, research: bool = False) -> StreamingResponse:
    """What `stillhouse export` writes, as a gzipped tar."""
    with call.workspace() as workspace:
        return _archive(call, "export", lambda file: stream_export(workspace, file, research=research))


def _archive(call: Call, name: str, write: Callable[[IO[bytes]], None]) -> StreamingResponse:
    """Made whole before any of it is sent, so that a failure is an error and not a short file."""
    with ExitStack() as stack:
        file = stack.enter_context(TemporaryFile(dir=folder_with_room(call.host.home)))
        write(file)
        headers = {"Content-Length": str(file.tell()), "Content-Disposition": f"attachment; filename={name}.tar.gz"}
        return StreamingResponse(_chunks(file, stack.pop_all()), headers=headers, media_type="application/gzip")


def _chunks(file: IO[bytes], closing: ExitStack) -> Iterator[bytes]:
    with closing:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
