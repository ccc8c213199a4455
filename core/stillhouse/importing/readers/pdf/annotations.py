"""What has been added to a page: a form's answers, typed notes, comments and crossings-out."""

from collections.abc import Callable
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from dataclasses import dataclass, field

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.readers.pdf.drawing import Handle, upright
from stillhouse.importing.readers.pdf.shapes import Box, Word
from stillhouse.text.blocks import TICKED, UNTICKED

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD = 1 << 13
_TYPE_SIZE = 10


@dataclass
class Annotations:
    words: list[Word] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    crossed_out: list[Box] = field(default_factory=list)


def annotations_on(page: pdfium.PdfPage, turn: int) -> Annotations:
    """`turn` is that of the page's text."""
    found = Annotations()
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if not raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN and kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            rectangle = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, rectangle)
            box = upright(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top).turned(turn)
            text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if kind == raw.FPDF_ANNOT_WIDGET:
                text = (
                    _answer(page.formenv, annotation)
                    if page.formenv
                    else _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
                )
            if kind == raw.FPDF_ANNOT_STRIKEOUT:
                found.crossed_out += _marked(annotation)
            if text and kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT) and box.area > 0:
                size = min(_TYPE_SIZE, box.bottom - box.top)
                base = min(box.middle[1], box.top + 1.2 * size) + 0.3 * size
                right = min(box.right, box.left + 0.5 * size * len(text))
                found.words.append(Word(text, box.left, right, base, size, turn, is_field=True))
            elif text and kind != raw.FPDF_ANNOT_WIDGET:
                found.comments.append(f"Comment: {text}")
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _answer(form: Handle, widget: Handle) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return TICKED if raw.FPDFAnnot_IsChecked(form, widget) else UNTICKED
    if kind == raw.FPDF_FORMFIELD_PUSHBUTTON or raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
        return ""
    options = range(raw.FPDFAnnot_GetOptionCount(form, widget))
    chosen = [at for at in options if raw.FPDFAnnot_IsOptionSelected(form, widget, at)]
    labels = [_string(raw.FPDFAnnot_GetOptionLabel, form, widget, at) for at in chosen]
    return ", ".join(labels) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _marked(annotation: Handle) -> list[Box]:
    corners = [raw.FS_QUADPOINTSF() for _ in range(raw.FPDFAnnot_CountAttachmentPoints(annotation))]
    for at, points in enumerate(corners):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, at, points)
    return [upright(it.x3, it.y3, it.x2, it.y2) for it in corners]


def _string(get: Callable[..., int], *arguments: object) -> str:
    buffer = create_string_buffer(get(*arguments, None, 0))
    get(*arguments, cast(buffer, POINTER(c_ushort)), len(buffer))
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").replace("\0", "").strip().splitlines())
