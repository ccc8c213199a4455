"""What a page paints besides its text, and which of its text can be seen for all that."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from ctypes import c_float, c_int, c_uint
from itertools import chain, pairwise
from math import inf
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.readers.pdf.limits import MAX_SHAPES, TooFull
from stillhouse.importing.readers.pdf.shapes import Box, around

Handle = Any
"""A pointer into PDFium. Its bytes tell it from another."""

THICKEST_RULE = 3.5
MOST_PIXELS_ACROSS = 1500
MOST_PIXELS_OF_PICTURES = 40_000_000
PALE = 230


class Text(NamedTuple):
    text: Handle
    order: int


class Painted(NamedTuple):
    box: Box
    order: int


class Drawing:
    def __init__(self, page: pdfium.PdfPage) -> None:
        if not all(0 < side < inf for side in page.get_size()):
            raise pdfium.PdfiumError("The page has no size.")
        self._page = page
        self.box = upright(*page.get_bbox())
        self.rules: list[Box] = []
        self.pictures: list[Box] = []
        self.fills: list[Painted] = []
        self.dots: list[Box] = []
        self._texts: dict[bytes, Text] = {}
        self._pixels = 0
        self._shapes = 0
        things = (raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page)))
        self._walk(things, pdfium.PdfMatrix())

    @property
    def is_mostly_picture(self) -> bool:
        return sum(picture.area for picture in self.pictures) > 0.4 * self.box.area

    def shows(self, texts: Sequence[Handle], boxes: Sequence[Box]) -> list[bool]:
        """Painting the page settles at once what is clipped, covered, on a hidden layer or of the paper's colour."""
        if not boxes or self._pixels > MOST_PIXELS_OF_PICTURES:
            return [self.box.holds(*box.middle) for box in boxes]
        scale = min(1, MOST_PIXELS_ACROSS / max(self._page.get_size()))
        seen = self._painted(scale)
        places = self._places(boxes, scale)
        has_ink = seen[:, 1:] != seen[:, :-1]  # From side to side, so that a rule through a word is not its ink.
        shown = [bool(np.count_nonzero(has_ink[place])) for place in places]

        # Where the ink may be something else's, see whether the page looks any different without the text.
        keys = list(map(bytes, texts))
        last_fill = np.zeros(seen.shape, np.int32)
        for fill, place in zip(self.fills, self._places([fill.box for fill in self.fills], scale), strict=True):
            last_fill[place] = fill.order
        top = self.fills[-1].order if self.fills else 0
        doubtful = {key for key in set(keys) if _is_faint(self._texts[key].text)}
        for key, place in zip(keys, places, strict=True):
            order = self._texts[key].order
            if order < top and order < last_fill[place].max(initial=0):
                doubtful.add(key)
        if doubtful:
            # Of text that is painted twice in one place PDFium lists only the first, so what it does not list goes too.
            for key in self._texts.keys() - set(keys) | doubtful:
                raw.FPDFPageObj_SetIsActive(self._texts[key].text, False)
            changed = seen != self._painted(scale)
            for at, key in enumerate(keys):
                if key in doubtful:
                    shown[at] &= bool(changed[places[at]].any())
        return shown

    def _painted(self, scale: float) -> Any:
        """Each pixel as one number, without the differences that are too slight to see."""
        bitmap = self._page.render(scale, prefer_bgrx=True, draw_annots=False, may_draw_forms=False)
        with closing(bitmap):
            return bitmap.to_numpy().view(np.uint32)[:, :, 0] & 0xF0F0F0

    def _places(self, boxes: Sequence[Box], scale: float) -> list[tuple[slice, slice]]:
        corners = (np.fromiter(chain.from_iterable(boxes), float).reshape(-1, 4) - self.box[:2] * 2) * scale + (
            0,
            0,
            1,
            1,
        )
        pixels = np.nan_to_num(corners).clip(0, MOST_PIXELS_ACROSS).astype(int).tolist()
        return [(slice(top, bottom), slice(left, right)) for left, top, right, bottom in pixels]

    def _walk(self, things: Iterator[Handle], matrix: pdfium.PdfMatrix) -> None:
        for thing in things:
            self._count(1)
            kind = raw.FPDFPageObj_GetType(thing)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._texts[bytes(thing)] = Text(thing, self._shapes)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                inner = (raw.FPDFFormObj_GetObject(thing, at) for at in range(raw.FPDFFormObj_CountObjects(thing)))
                self._walk(inner, _matrix(thing).multiply(matrix))
            elif kind == raw.FPDF_PAGEOBJ_PATH:
                self._add_path(thing, matrix)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                width, height = c_uint(), c_uint()
                raw.FPDFImageObj_GetImagePixelSize(thing, width, height)
                self._pixels += width.value * height.value
                box = upright(*_matrix(thing).multiply(matrix).on_rect(0, 0, 1, 1))
                self.pictures.append(box)
                self._add_fill(box)

    def _add_path(self, path: Handle, outer: pdfium.PdfMatrix) -> None:
        is_filled, is_stroked = c_int(), c_int()
        raw.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
        self._count(raw.FPDFPath_CountSegments(path) // 5)
        for points in _outlines(path, _matrix(path).multiply(outer)):
            box = around(points)
            if len(points) > 4 and 2 < _thickness(box) < 7 and box.area < 1.2 * _thickness(box) ** 2:
                self.dots.append(box)
            if is_filled:
                self._add_fill(box)
            if is_stroked:
                sides = map(around, pairwise(points))
                self.rules += [side for side in sides if _thickness(side) < 1]

    def _add_fill(self, box: Box) -> None:
        if _thickness(box) > THICKEST_RULE:
            self.fills.append(Painted(box, self._shapes))
        else:
            self.rules.append(box)

    def _count(self, shapes: int) -> None:
        self._shapes += shapes
        if self._shapes > MAX_SHAPES:
            raise TooFull


def upright(left: float, bottom: float, right: float, top: float) -> Box:
    """A PDF measures from the bottom up."""
    return Box(min(left, right), -max(top, bottom), max(left, right), -min(top, bottom))


def _is_faint(text: Handle) -> bool:
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    raw.FPDFPageObj_GetFillColor(text, red, green, blue, opacity)
    return min(red.value, green.value, blue.value) > PALE or opacity.value < 255 - PALE


def _thickness(box: Box) -> float:
    return min(box.right - box.left, box.bottom - box.top)


def _matrix(thing: Handle) -> pdfium.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(thing, matrix)
    return pdfium.PdfMatrix.from_raw(matrix)


def _outlines(path: Handle, matrix: pdfium.PdfMatrix) -> list[list[Box]]:
    """The points of each stroke of the pen."""
    outlines: list[list[Box]] = []
    x, y = c_float(), c_float()
    for at in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not outlines or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        across, up = matrix.on_point(x.value, y.value)
        outlines[-1].append(Box(across, -up, across, -up))
    return outlines
