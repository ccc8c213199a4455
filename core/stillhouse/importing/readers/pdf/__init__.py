"""A PDF, as a person would read it.

A PDF says only where each character is painted. `words` gathers the `characters`, and `drawing` tells which can be
seen. `pages` lays out one page: first the tables that are `ruled` or have `tags`, then `columns`, and in each of those
the other `tables` and the `prose`. `document` puts the pages together.
"""

from collections.abc import Iterator

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Item, Reader


def _read(file: File) -> Iterator[Item]:
    from stillhouse.importing.readers.pdf.opening import document_in  # PDFium is slow to load.

    yield document_in(file)


READER = Reader("PDF", (".pdf",), lambda _: True, _read)
