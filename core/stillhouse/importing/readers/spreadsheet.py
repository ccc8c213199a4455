"""A spreadsheet as one document, with a heading for each sheet."""

from collections.abc import Iterator

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Item, Reader
from stillhouse.importing.readers.office.package import opened
from stillhouse.importing.readers.sheets import ods, xlsx


def _read(file: File) -> Iterator[Item]:
    unread: set[str] = set()
    with opened(file, "a spreadsheet") as package:
        is_open_document = package.has("content.xml")
        workbook = (ods.Workbook if is_open_document else xlsx.Workbook)(package, unread)
        blocks = [block for sheet in workbook.sheets() for block in sheet.blocks()]
        document = package.document(blocks, "ods" if is_open_document else "xlsx")
    yield document.model_copy(update={"left_out": [*sorted(unread), *document.left_out]})


READER = Reader("spreadsheet", (".xlsx", ".xlsm", ".ods"), lambda _: True, _read)
