"""Documents: browsing, reading, searching and erasing them."""

from starlette.responses import Response

from stillhouse.importing import files_named, is_uploaded, with_lines
from stillhouse.search import find_everything
from stillhouse_api.console.citing import Marker, in_short_pieces, source_of
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit

CHANGES_SHOWN = 10
BLOCKS_TO_AN_ITEM = 5
"""A page of a document holds more than a page of a list."""

pages = Pages("documents")


@pages.get("/documents")
def documents(visit: Visit) -> Response:
    name = visit.text("name")
    if name:
        found = files_named(visit.workspace.memory, name, PAGE_SIZE + 1, visit.offset)
    else:
        found = visit.agent.files(visit.text("folder"), limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("documents/list", found=found)


@pages.get("/documents/{id}")
def document(visit: Visit, id: str) -> Response:
    memory = visit.workspace.memory
    contents = visit.agent.document(id, raw=True)
    blocks = list(in_short_pieces(contents.blocks or []))[visit.offset * BLOCKS_TO_AN_ITEM :]
    return visit.page(
        "documents/document",
        file=contents,
        blocks=blocks[: PAGE_SIZE * BLOCKS_TO_AN_ITEM],
        items=blocks[::BLOCKS_TO_AN_ITEM],
        marker=Marker(),
        is_uploaded=is_uploaded(memory.documents.get(id)),
        changes=[with_lines(memory, it, raw=True) for it in memory.documents.changes(None, id, CHANGES_SHOWN, 0)],
    )


@pages.get("/search")
def search_everything(visit: Visit) -> Response:
    visit.section = ""
    query = visit.text("q")
    return visit.page("search", query=query, found=find_everything(visit.workspace, query) if query else None)


@pages.get("/source")
def source(visit: Visit) -> Response:
    return visit.page("documents/source", source=source_of(visit.workspace.memory, visit.text("excerpt")))


@pages.get("/erasure/{id}")
def preview_erasure(visit: Visit, id: str) -> Response:
    document = visit.workspace.memory.documents.find(id)
    name = document.about.name if document else "this conversation" if id.startswith("talk-") else "this"
    return visit.page("documents/erasure", id=id, name=name, erasure=visit.agent.erase(id))


@pages.post("/erasure/{id}")
def erase(visit: Visit, id: str) -> Response:
    visit.agent.erase(id, apply=True)
    return visit.go("/chat" if id.startswith("talk-") else "/documents", "It is erased.")
