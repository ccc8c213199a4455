"""A page's characters, made into the words that can be seen."""

import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, groupby, pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from stillhouse.importing.readers.pdf.characters import Array, Characters, Run, characters_on
from stillhouse.importing.readers.pdf.drawing import Drawing, Handle
from stillhouse.importing.readers.pdf.shapes import RIGHT_TO_LEFT, SLANTED, Tag, Word
from stillhouse.importing.readers.pdf.tags import tags_on
from stillhouse.text.blocks import TICKED, UNTICKED, lowered, raised

UNKNOWN = "\ufffd"
SMALLEST_TYPE = 1.5
"""In points."""
NEAREST_LEVELS = 6
NARROWEST_SPACE = 0.1
WIDEST_TRACKING = 0.35

_NO_LETTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\uf8ff\ufffd-\uffff]")
_LEADER = re.compile(r"[.·…_]{5,}|[-=]{8,}")
_ACCENTS = dict(zip("´¨ˆ˜ˇ˚¸", "\u0301\u0308\u0302\u0303\u030c\u030a\u0327", strict=True))
# PDFium gives 2 for a hyphen that ends a line. The private codes are those of Symbol and Wingdings.
_SIGNS = str.maketrans(
    {"\x02": "-", "\xad": "-"}
    | dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf076", "•")
    | dict.fromkeys("☑☒\uf0fe\uf0fd", TICKED)
    | dict.fromkeys("☐\uf0a8\uf06f", UNTICKED)
    | {"\uf0fc": "✓"}
)


class Sight(NamedTuple):
    words: list[Word]
    has_hidden: bool = False
    has_ocr: bool = False


def words_on(page: pdfium.PdfPage, drawing: Drawing) -> Sight:
    text_page = page.get_textpage()
    found = list(_words(text_page.raw, tags_on(page)))
    painted = [(word, run) for word, run in found if run.is_painted and word.size >= SMALLEST_TYPE]
    shown = drawing.shows([run.text for _, run in painted], [word.box(0) for word, _ in painted])
    words = list(compress((word for word, _ in painted), shown))
    # OCR puts its words unpainted over the scan, or painted beneath it.
    has_ocr = drawing.is_mostly_picture and len(found) > 2 * len(words)
    if has_ocr:
        words = [word for word, _ in found if drawing.box.holds(*word.box(0).middle)]
    elif drawing.pictures and not drawing.is_mostly_picture:  # A small scan, such as a receipt on a page.
        unpainted = (word for word, run in found if not run.is_painted)
        words += [it for it in unpainted if any(picture.holds(*it.box(0).middle) for picture in drawing.pictures[:50])]
    return Sight(_with_scripts(_without_leaders(words)), has_hidden=len(words) < len(found), has_ocr=has_ocr)


def _words(text_page: Handle, tags: dict[int, Tag]) -> Iterator[tuple[Word, Run]]:
    characters = characters_on(text_page, tags)
    if characters is None:
        return
    gaps, is_apart = _spaces(characters)
    firsts = np.flatnonzero(np.append(True, is_apart | _changes(characters)))
    bounds = list(pairwise([*firsts.tolist(), len(characters.letters)]))
    is_spaced = np.append(is_apart & (abs(gaps) < 0.15), False).tolist()
    unmapped = _unmapped(text_page, characters, bounds)
    measures = zip(
        np.minimum.reduceat(characters.start, firsts).tolist(),
        np.maximum.reduceat(characters.end, firsts).tolist(),
        characters.base[firsts].tolist(),
        characters.size[firsts].tolist(),
        characters.turn[firsts].tolist(),
        strict=True,
    )
    for (first, end), measure, at in zip(bounds, measures, characters.run_of[firsts].tolist(), strict=True):
        text = UNKNOWN if first in unmapped else characters.letters[first:end]
        if not (text.isascii() and text.isprintable()):
            text = _spelled(_from_the_left(text, characters.start[first:end], characters.end[first:end]))
        run = characters.runs[at]
        yield Word(text, *measure, run.is_bold, run.tag, is_spaced[end - 1]), run


def _spaces(characters: Characters) -> tuple[Array, Array]:
    """The gap after each character, and whether it parts two words. PDFium's own guess glues a table's figures."""
    start, end, is_typed = characters.start, characters.end, characters.is_typed_space
    gaps = np.maximum(start[1:] - end[:-1], start[:-1] - end[1:]) / characters.size[1:]
    if RIGHT_TO_LEFT.search(characters.letters):  # PDFium moves the spaces about in such a run.
        is_typed = is_typed & (gaps > 0.05)
    beside = np.pad(gaps, 1, constant_values=1)
    tracking = np.minimum(beside[:-2], beside[2:]).clip(0, WIDEST_TRACKING)
    if not is_typed.any():  # Then figures that are set apart cannot be told from one that is widely spaced.
        is_letter = np.fromiter(map(str.isalpha, characters.letters), bool)
        tracking *= is_letter[:-1] & is_letter[1:]
    # A slanted letter may reach over the space, so PDFium's guess counts where there is any gap at all.
    plain = np.where(characters.is_guessed_space & (start[1:] > start[:-1]), 0.02, NARROWEST_SPACE)
    return gaps, is_typed | (gaps > np.where(tracking > 0.05, tracking + 0.15, plain))


def _changes(characters: Characters) -> Array:
    """Whether each character is followed by one that is set in another way, or in an earlier place."""
    size = characters.size[1:]
    is_shifted = (abs(np.diff(characters.base)) > 0.15 * size) & (characters.turn[1:] != SLANTED)
    is_resized = abs(np.diff(characters.size)) > 0.15 * size
    goes_back = characters.end[1:] < characters.start[:-1] + 0.02 * size
    goes_back &= (characters.end[1:] > characters.start[1:]) & (not RIGHT_TO_LEFT.search(characters.letters))
    return is_shifted | is_resized | goes_back | (np.diff(characters.turn) != 0) | np.diff(characters.is_painted)


def _unmapped(text_page: Handle, characters: Characters, bounds: list[tuple[int, int]]) -> set[int]:
    """The words whose font names no letters, unless its own codes are plainly those of ASCII."""
    unmapped = [it for it in bounds if raw.FPDFText_HasUnicodeMapError(text_page, characters.places[it[0]])]
    codes = "".join(characters.letters[first:end] for first, end in unmapped)
    return set() if 2 * len(re.findall("[a-z0-9.]", codes)) > len(codes) else {first for first, _ in unmapped}


def _from_the_left(text: str, starts: Array, ends: Array) -> str:
    """PDFium turns some right-to-left runs round and not others. Here all are as painted, and `text_of` turns them."""
    if not RIGHT_TO_LEFT.search(text):
        return text
    is_mark = [bool(unicodedata.combining(letter)) for letter in text]
    is_alef = [letter in "اأإآ" for letter in text]  # It shares its place with a lam, which is read first.
    places = np.where(is_mark, (starts + ends) / 2, ends) - np.multiply(is_alef, 0.01)
    return "".join(text[at] for at in np.argsort(places, kind="stable"))


def _spelled(text: str) -> str:
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SIGNS)
    # TeX sets an accent, and then the letter beneath it.
    text = re.sub(r"([´¨ˆ˜ˇ˚¸])([^\W\d_])", lambda it: it[2].replace("ı", "i") + _ACCENTS[it[1]], text)
    return _NO_LETTER.sub(UNKNOWN, text)


def _without_leaders(words: list[Word]) -> list[Word]:
    """Rows of dots, blanks to write on and rules made of dashes are not words."""
    kept: list[Word] = []
    for is_dot, group in groupby(words, key=lambda word: word.text == "."):
        run = list(group)
        kept += run if not is_dot or len(run) < 5 else []
    for word in kept:
        word.text = _LEADER.sub(" ", word.text).strip()
    return [word for word in kept if word.text]


def _with_scripts(words: list[Word]) -> list[Word]:
    """Puts what is raised or lowered into the word beside it, so that it does not pass for a line of its own."""
    levels: dict[tuple[int, float, float], list[Word]] = defaultdict(list)
    for word in sorted(words, key=lambda it: it.left):
        levels[word.turn, round(word.base, 1), round(word.size, 1)].append(word)
    keys = sorted(levels)
    for turn, base, size in sorted(keys, key=lambda key: key[2]):
        at = bisect(keys, (turn, base, size))
        near = keys[max(0, at - NEAREST_LEVELS) : at + NEAREST_LEVELS]
        for other_turn, other_base, larger in sorted(near, key=lambda key: abs(key[1] - base)):
            rise = (other_base - base) / max(larger, size, 1)
            if (
                turn == other_turn
                and 0.4 * larger < size < 0.9 * larger
                and (0.05 < rise < 0.7 or -0.55 < rise < -0.05)
            ):
                for word in levels[turn, base, size]:
                    _attach(word, levels[turn, other_base, larger])
    return [word for word in words if word.text]


def _attach(small: Word, line: list[Word]) -> None:
    """If it touches a word of the line, it gives its text to that."""
    at = bisect(line, small.left, key=lambda it: it.left)
    size = line[0].size
    script = raised(small.text) if small.base < line[0].base else lowered(small.text)
    if script and at and -0.5 < (gap := (small.left - line[at - 1].right) / size) < 0.3:
        word = line[at - 1]
        word.text += " " * (gap > 0.2) + script
        word.right, word.is_spaced, small.text = small.right, small.is_spaced, ""
    elif script and at < len(line) and -0.5 < (gap := (line[at].left - small.right) / size) < 1:
        word = line[at]
        word.text = script + " " * (gap > NARROWEST_SPACE) + word.text
        word.left, small.text = small.left, ""
