"""Adding episodes, uploading a file, and moving in from another agent's home."""

from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, ValidationError

from stillhouse.errors import BadInput, first_problem
from stillhouse.importing import (
    MAX_EPISODE_CHARACTERS,
    CarriedFiles,
    Finder,
    Format,
    ImportReport,
    PlainRecord,
    Speaker,
    Terms,
    import_inputs,
    key_of_contents,
    let_go,
    uploaded,
)
from stillhouse.memory import Episode, Origin, Reader
from stillhouse.moving_in import MovedIn, move_in
from stillhouse.store import Record, Scope
from stillhouse_api.binding import Body
from stillhouse_api.calls import Anyone, Owner

router = APIRouter()

MOST_EPISODES = 1000
MAX_KEY_CHARACTERS = 2000
MAX_UPLOAD_BYTES = 256 * 1024 * 1024
_BYTES = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


Label = Annotated[str | None, Query(max_length=255)]


class NewEpisode(Body):
    text: str = Field(min_length=1, max_length=MAX_EPISODE_CHARACTERS)
    author: str | None = Field(None, description="Whose words they are. The owner leaves it out only for their own.")
    ts: str | None = Field(None, description="When it happened, in ISO 8601.")

    def episode(self, scope: Scope, reader: Reader) -> Episode:
        # An assistant is one voice, whatever names it gives.
        author = "assistant" if scope == "assistant" else self.author
        try:
            record = PlainRecord.model_validate({"text": self.text, "author": author, "ts": self.ts})
            episode = record.episode(Speaker(is_owner=scope == "owner" and author is None))
            # Whoever may see what is private may be repeating it.
            return episode if reader is Reader.OWNER else episode.model_copy(update={"details": {"token": scope}})
        except ValueError as error:
            problem = first_problem(error) if isinstance(error, ValidationError) else error
            raise BadInput(f"Nothing was stored: {problem}.") from error


class Recorded(Record):
    ids: list[str]
    added: int
    """The others were stored already."""


class Listing(Body):
    folder: str = Field(min_length=1, description="Its files' keys begin with this and a slash.")
    files: list[str] = Field([], description="The keys of all that it has now.")
    has_moved: bool = Field(False, description="Then it has none. Otherwise an empty list is refused.")
    dry_run: bool = False


class Arrival(CarriedFiles, Body):
    confirmation: str | None = None


@router.post("/episodes", tags=["memory"], status_code=201)
def add_episodes(
    call: Anyone, body: NewEpisode | Annotated[list[NewEpisode], Field(max_length=MOST_EPISODES)]
) -> Recorded:
    """Stores one episode, or a list of up to 1,000, all or none.

    They are on the disk when this answers. Their origin follows from the token's scope."""
    episodes = [item.episode(call.scope, call.reader) for item in (body if isinstance(body, list) else [body])]
    with call.workspace() as workspace, workspace.writing("episodes"):
        added = workspace.memory.record(episodes, workspace.clock())
    return Recorded(ids=[episode.id for episode in episodes], added=len(added))


@router.post("/imports", tags=["moving"], openapi_extra={"requestBody": _BYTES})
async def import_file(
    call: Owner,
    request: Request,
    format: Literal[Format, "auto", "items"] = "jsonl",
    as_owner: bool = False,
    author: Label = None,
    name: Annotated[str | None, Query(max_length=MAX_KEY_CHARACTERS)] = None,
    key: Annotated[str, Query(max_length=MAX_KEY_CHARACTERS)] = "",
    sync: bool = False,
    keep: bool = False,
    replace: Annotated[bool, Query(description="In place of an earlier upload of the same name.")] = False,
    me: Annotated[str, Query(max_length=MAX_KEY_CHARACTERS, description="Your names, one to a line.")] = "",
    encoding: Label = None,
    public: bool | None = None,
    dry_run: bool = False,
    origin: Annotated[
        str, Query(max_length=MAX_KEY_CHARACTERS, description="Uploads that share it are one import.")
    ] = "",
    origin_name: Label = None,
) -> ImportReport:
    """The body is one file, as `stillhouse import` reads it. `name` is what a note is cited as.

    With the format `auto`, the ending of `name` and the content tell it, and it may be a zip.
    `items` is for the command.
    A note replaces the last upload with the same `key`. With `sync`, so does a file of records."""
    terms = Terms(Speaker(as_owner, author, tuple(me.splitlines())), sync, dry_run, public, keep, replace)

    def read(path: Path) -> ImportReport:
        report = ImportReport()
        file = uploaded(path, name or "upload", key)
        source = Origin.of(origin or key or key_of_contents({file.name: path}), origin_name or file.name)
        with call.workspace() as workspace, Finder(report, None if format == "auto" else format, encoding) as finder:
            import_inputs(workspace, finder.inputs_of(file, source), terms, report)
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


@router.post("/folder-listings", tags=["moving"])
def list_folder(call: Owner, body: Listing) -> ImportReport:
    """What was uploaded from a folder, and is not listed now, is no longer recalled."""
    if not (body.files or body.has_moved):
        raise BadInput("No file is listed, so nothing is forgotten. List the folder's files.")
    with call.workspace() as workspace:
        return let_go(workspace, body.folder, body.files, dry_run=body.dry_run)


@router.post("/belongings", tags=["moving"])
def bring_belongings(call: Owner, body: Arrival) -> MovedIn:
    """Take another agent's views and domain, and show the diff of its character. With `confirmation`, apply that."""
    with call.workspace() as workspace:
        return move_in(workspace, body, body.confirmation)
