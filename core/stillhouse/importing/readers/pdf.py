"""A PDF's text, under a heading for each page."""

import io
import logging
import re
from collections.abc import Iterator

from stillhouse.importing.files import File
from stillhouse.importing.readers import note
from stillhouse.importing.readers.items import (
    Document,
    Doubt,
    Item,
    Reader,
)

MAX_BYTES = 200_000_000
MAX_PAGES = 5000


def _read(file: File) -> Iterator[Item]:
    from pypdf import PdfReader  # It is slow to load.

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It would print each flaw that it gets past.
    with file.open() as raw:
        if file.size > MAX_BYTES:
            raise ValueError(f"is larger than {MAX_BYTES:,} bytes; split it")
        try:
            pdf = PdfReader(io.BytesIO(raw.read()))
            is_locked = pdf.is_encrypted and not pdf.decrypt("")
            pages = [] if is_locked else [page.extract_text().strip() for page in pdf.pages[: MAX_PAGES + 1]]
        except Exception as error:  # A damaged file makes it raise all kinds.
            raise ValueError("cannot be read as a PDF; print it to a new PDF, without a password") from error
    if is_locked:
        raise ValueError("has a password; save a copy without one")
    if len(pages) > MAX_PAGES:
        raise ValueError(f"has over {MAX_PAGES:,} pages; split it")
    if not any(pages):
        raise ValueError("has no text, so it is probably a scan; run it through OCR first")
    if not all(pages):
        yield Doubt(text=f"{pages.count('')} of its {len(pages)} pages have no text. If they are scans, they need OCR.")
    # A line that begins with # would pass for a heading, and hide its page.
    texts = (re.sub(r"(?m)^#", " #", text) for text in pages)
    text = "\n\n".join(f"# Page {number}\n\n{text}" for number, text in enumerate(texts, 1) if text)
    yield Document(name=file.name, blocks=note.blocks_in(text), format="pdf")


READER = Reader("PDF", (".pdf",), lambda _: True, _read)
