"""A Word document as Markdown, with its headings and tables."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

from stillhouse.errors import BadInput
from stillhouse.importing.archives import Unpacker
from stillhouse.importing.files import File
from stillhouse.importing.readers import note
from stillhouse.importing.readers.items import (
    Document,
    Item,
    Reader,
)
from stillhouse.text.clean import one_line

if TYPE_CHECKING:
    from docx.table import Table
    from docx.text.paragraph import Paragraph

MAX_BYTES = 200_000_000
MAX_XML_BYTES = 30_000_000


def _read(file: File) -> Iterator[Item]:
    import docx  # It is slow to load.
    from docx.table import Table

    with ExitStack() as resources:
        try:
            parts = Unpacker(resources, file.size).open(file).files.values()
        except BadInput as error:
            raise ValueError("cannot be read as a Word document; save it again as .docx, without a password") from error
    if sum(it.size for it in parts) > MAX_BYTES or sum(it.size for it in parts if it.ending == ".xml") > MAX_XML_BYTES:
        raise ValueError("is too large once it is unpacked; split it")
    try:
        with file.open() as raw:
            blocks = docx.Document(io.BytesIO(raw.read())).iter_inner_content()
        text = "\n\n".join(filter(None, (_table(it) if isinstance(it, Table) else _paragraph(it) for it in blocks)))
    except Exception as error:  # A damaged file makes it raise all kinds.
        raise ValueError("cannot be read as a Word document; save it again as .docx") from error
    yield Document(name=file.name, blocks=note.blocks_in(text), format="docx")


def _paragraph(paragraph: "Paragraph") -> str:
    style = paragraph.style.name if paragraph.style else ""
    heading = re.fullmatch(r"Heading ([1-5])|Title", style or "")
    text = paragraph.text.strip()
    return f"{'#' * (int(heading[1] or 0) + 1)} {one_line(text)}" if heading and text else text


def _table(table: "Table") -> str:
    rows = [[one_line(cell.text).replace("|", "/") for cell in row.cells] for row in table.rows]
    rows[1:1] = [["---"] * len(rows[0])] if len(rows) > 1 else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


READER = Reader("Word", (".docx",), lambda _: True, _read)
