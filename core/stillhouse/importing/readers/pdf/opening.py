"""A file opened by PDFium and read page by page, with a word on whatever was not read."""

import io
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Document
from stillhouse.importing.readers.pdf.document import Outline, blocks_of, letters_of
from stillhouse.importing.readers.pdf.limits import MAX_BYTES, MAX_CHARACTERS, MAX_PAGES, TooFull, weigh
from stillhouse.importing.readers.pdf.pages import sheet_of
from stillhouse.importing.readers.pdf.shapes import Flaw, Sheet

_ONE_AT_A_TIME = threading.Lock()
"""PDFium is not safe in two threads, even for two files."""

logging.getLogger("pypdfium2").setLevel(logging.CRITICAL)  # It would print each flaw that it gets past.


def document_in(file: File) -> Document:
    if file.size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES:,} bytes; split it")
    with file.open() as opened:
        data = opened.read()
    weigh(data)
    with _ONE_AT_A_TIME, np.errstate(all="ignore"), closing(_opened(data)) as pdf:
        sheets = list(_sheets(pdf))
        outline = _outline(pdf)
        left_out = list(_left_out(sheets))
        if pdf.count_attachments():
            left_out.append("The files attached to it were not read. Save them, and import them too.")
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
            left_out.append("It is an XFA form, whose answers were not read. Print it to a new PDF from Adobe Reader.")
    if not any(sheet.texts for sheet in sheets):
        if all(sheet.flaws <= {Flaw.PICTURE, Flaw.HIDDEN} for sheet in sheets):
            raise ValueError("has no text, so it is probably a scan; run it through OCR first")
        raise ValueError(f"has no text that can be read; {left_out[0][0].lower()}{left_out[0][1:-1]}")
    return Document(name=file.name, blocks=list(blocks_of(sheets, outline)), left_out=left_out, format="pdf")


def _opened(data: bytes) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(data)
        pdf.init_forms()
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ValueError("has a password; save a copy without one") from error
        raise ValueError("cannot be read as a PDF; print it to a new PDF") from error
    return pdf


def _sheets(pdf: pdfium.PdfDocument) -> Iterator[Sheet]:
    if len(pdf) > MAX_PAGES:
        raise ValueError(f"has over {MAX_PAGES:,} pages; split it")
    if raw.FPDF_GetSecurityHandlerRevision(pdf) != -1:  # What is encrypted could not be weighed as it lay.
        plain = io.BytesIO()
        pdf.save(plain, flags=raw.FPDF_REMOVE_SECURITY)
        weigh(plain.getvalue())
    characters = 0
    for at in range(len(pdf)):
        try:
            with closing(pdf[at]) as page:
                sheet = sheet_of(page)
        except pdfium.PdfiumError:
            sheet = Sheet({Flaw.DAMAGED})
        except TooFull:
            sheet = Sheet({Flaw.TOO_FULL})
        characters += sum(map(len, sheet.texts))
        if characters > MAX_CHARACTERS:
            raise ValueError(f"has over {MAX_CHARACTERS:,} characters; split it")
        yield sheet


def _outline(pdf: pdfium.PdfDocument) -> Outline:
    outline = {}
    for bookmark in pdf.get_toc():
        place = bookmark.get_dest()
        with suppress(UnicodeError):
            letters = letters_of(bookmark.get_title())
            if letters and place and place.get_index() is not None:
                outline[place.get_index() + 1, letters] = bookmark.level + 1
    return outline


def _left_out(sheets: Sequence[Sheet]) -> Iterator[str]:
    for flaw in Flaw:
        numbers = [number for number, sheet in enumerate(sheets, 1) if flaw in sheet.flaws]
        if numbers:
            yield flaw.value.format(_pages(numbers))


def _pages(numbers: list[int]) -> str:
    """Such as "pages 2, 5 to 9 and 12"."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), key=lambda it: it[1] - it[0])]
    *others, last = [name for run in runs for name in ([f"{run[0]} to {run[-1]}"] if run[2:] else map(str, run))]
    return f"page{'s' * (len(numbers) > 1)} {', '.join(others)}{' and ' * bool(others)}{last}"
