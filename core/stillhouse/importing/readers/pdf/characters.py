"""A page's characters as PDFium has them, each measured along the direction in which it is read."""

import math
import re
from ctypes import create_string_buffer
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as raw

from stillhouse.importing.readers.pdf.drawing import Handle
from stillhouse.importing.readers.pdf.limits import MAX_PAGE_CHARACTERS, TooFull
from stillhouse.importing.readers.pdf.shapes import CJK, SLANTED, UNTAGGED, Tag

Array = Any
"""Of numpy."""

DOWNWARDS = 3
"""In quarter turns."""

_SPACES = [0, 9, 10, 13, 32, 0xA0, *range(0x2000, 0x200C), 0x200E, 0x200F, 0x202F, 0x3000, 0xFEFF]
_BOLD = re.compile(rb"(?i)bold|black|heavy|demi|cmbx|-medi$")


class Run(NamedTuple):
    """Characters that are set in one go."""

    size: float
    turn: int
    x: float
    y: float
    is_painted: bool
    is_bold: bool
    tag: Tag
    text: Handle


class Characters(NamedTuple):
    """Without the spaces. A page has thousands, so each field is a column."""

    letters: str
    places: list[int]
    """Among PDFium's characters."""
    runs: list[Run]
    run_of: Array
    start: Array
    end: Array
    base: Array
    size: Array
    turn: Array
    is_painted: Array
    is_typed_space: Array
    """After each but the last."""
    is_guessed_space: Array


def characters_on(text_page: Handle, tags: dict[int, Tag]) -> Characters | None:
    count = raw.FPDFText_CountChars(text_page)
    if count > MAX_PAGE_CHARACTERS:
        raise TooFull
    codes = np.fromiter(map(raw.FPDFText_GetUnicode, repeat(text_page), range(count)), np.uint32)
    places = np.flatnonzero(~np.isin(codes, _SPACES)).tolist()
    if not places:
        return None
    letters = "".join(map(chr, np.minimum(codes[places], 0x10FFFF).tolist()))
    has_space = np.diff(places) > 1
    is_guessed = has_space.copy()
    spaces = (np.array(places[:-1])[has_space] + 1).tolist()
    is_guessed[has_space] = list(map(raw.FPDFText_IsGenerated, repeat(text_page), spaces))

    texts = list(map(raw.FPDFText_GetTextObject, repeat(text_page), places))
    addresses = np.frombuffer(b"".join(map(bytes, texts)), np.uintp)
    _, firsts, run_of = np.unique(addresses, return_index=True, return_inverse=True)
    runs = [_run(text_page, places[at], texts[at], tags) for at in firsts.tolist()]
    size, turn, x, y, is_painted = _finite(np.array([run[:5] for run in runs]))[run_of].T

    boxes = (raw.FS_RECTF * len(places))()
    list(map(raw.FPDFText_GetLooseCharBox, repeat(text_page), places, boxes))
    left, top, right, bottom = (_finite(np.frombuffer(boxes, np.float32)).reshape(-1, 4) * (1, -1, 1, -1)).T
    if CJK.search(letters):
        is_downwards = _is_set_downwards(letters, left, top, size) & (turn == 0)
        turn, x = np.where(is_downwards, DOWNWARDS, turn), np.where(is_downwards, left, x)
    quarters = turn.astype(int) % 4
    start = np.choose(quarters, [left, -bottom, -right, top])
    end = np.choose(quarters, [right, -top, -left, bottom])
    above = np.choose(quarters, [top, left, -bottom, -right])
    below = np.choose(quarters, [bottom, right, -top, -left])
    size = np.where(size < (below - above) / 4, below - above, size).clip(0.01)  # A Type 3 font has its own scale.
    base = np.choose(quarters, [y, x, -y, -x])
    base = np.where((base < above - size / 2) | (base > below + size), below, base)
    return Characters(
        letters,
        places,
        runs,
        run_of,
        start,
        end,
        base,
        size,
        turn.astype(int),
        is_painted.astype(bool),
        is_typed_space=has_space & ~is_guessed,
        is_guessed_space=is_guessed,
    )


def _finite(numbers: Array) -> Array:
    return np.nan_to_num(numbers.astype(float)).clip(-1e7, 1e7)


def _run(text_page: Handle, place: int, text: Handle, tags: dict[int, Tag]) -> Run:
    matrix, font = raw.FS_MATRIX(), create_string_buffer(128)
    raw.FPDFText_GetMatrix(text_page, place, matrix)
    raw.FPDFText_GetFontInfo(text_page, place, font, len(font), None)
    size = raw.FPDFText_GetFontSize(text_page, place)
    a, b = (matrix.a, matrix.b) if size > 0 else (-matrix.a, -matrix.b)
    quarters = math.atan2(b, a) / (math.pi / 2) if math.isfinite(a + b) else 0
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    return Run(
        size=abs(size * (a * matrix.d - b * matrix.c)) / (math.hypot(a, b) or 1),
        turn=round(quarters) % 4 if abs(quarters - round(quarters)) < 0.1 else SLANTED,
        x=matrix.e,
        y=-matrix.f,
        is_painted=mode != raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        is_bold=bool(_BOLD.search(font.value)),
        tag=tags.get(raw.FPDFPageObj_GetMarkedContentID(text), UNTAGGED) if tags else UNTAGGED,
        text=text,
    )


def _is_set_downwards(letters: str, left: Array, top: Array, size: Array) -> Array:
    """Whether each character is one of three or more that stand one below another, in a script that is written so."""
    is_below = (abs(np.diff(left)) < 0.3 * size[1:]) & (abs(np.diff(top) / size[1:] - 0.8) < 0.3)
    is_below &= np.array([bool(CJK.search(letters, at, at + 2)) for at in range(len(letters) - 1)], bool)
    is_middle = np.pad(is_below[1:] & is_below[:-1], 2)
    return (is_middle[:-2] | is_middle[1:-1] | is_middle[2:])[: len(letters)]
