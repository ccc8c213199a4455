"""The imported files, and each as it was read."""

from collections.abc import Iterable, Iterator

from starlette.responses import Response

from stillhouse.importing import with_lines
from stillhouse.text import Block, Table
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Visit

CHANGES_SHOWN = 10
CELLS_AT_ONCE = 500

pages = Pages("memory")


@pages.get("/memory/files")
def files(visit: Visit) -> Response:
    found = visit.agent.files(visit.text("folder"), limit=PAGE_SIZE + 1, offset=visit.offset)
    return visit.page("memory/files", found=found)


@pages.get("/memory/files/{id}")
def file(visit: Visit, id: str) -> Response:
    memory = visit.workspace.memory
    contents = visit.agent.document(id, raw=True)
    blocks = list(_short(contents.blocks or []))[visit.offset :][: PAGE_SIZE + 1]
    changes = [with_lines(memory, it, raw=True) for it in memory.documents.changes(None, id, CHANGES_SHOWN, 0)]
    return visit.page("memory/file", file=contents, blocks=blocks, changes=changes)


def _short(blocks: Iterable[Block]) -> Iterator[Block]:
    """A long table becomes several, so that it can be paged."""
    for block in blocks:
        if isinstance(block, Table) and block.rows:
            rows = max(1, CELLS_AT_ONCE // len(block.rows[0]))
            yield from (Table(block.header, block.rows[at : at + rows]) for at in range(0, len(block.rows), rows))
        else:
            yield block
