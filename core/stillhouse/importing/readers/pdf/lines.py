"""Words made into lines, and lines into text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from stillhouse.importing.readers.pdf.shapes import CJK, RIGHT_TO_LEFT, Line, Word

BROKEN = "\x02"
"""A hyphen that ended a line. Whether it stays depends on how the rest of the document spells the word."""

BULLET = re.compile(r"[-–—•◦▪▫■□●○‣⁃∙·➢➤►▶◆❖o\ufffd]")
MARKER = re.compile(rf"{BULLET.pattern}|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivx]{{2,5}})[.)]|\d{{1,2}}(?:\.\d{{1,2}})+\.?")
_SHAPED = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")
"""Ligatures and the like, which stand for ordinary letters."""


def lines_of(words: Iterable[Word]) -> list[Line]:
    return [Line(_pieced(row)) for row in level_with_each_other(words)]


def level_with_each_other(words: Iterable[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=attrgetter("base")):
        if rows and word.base - rows[-1][0].base < 0.45 * min(word.size, rows[-1][0].size):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=attrgetter("left")) for row in rows]


def _pieced(row: list[Word]) -> list[Word]:
    words = row[:1]
    for word in row[1:]:
        last = words[-1]
        gap = (word.left - last.right) / word.size
        if gap > 0.08:
            words.append(word)
        elif word.text == last.text and word.left - last.left < 0.15 * word.size:  # Printed twice, to look bold.
            continue
        elif gap < -0.2 or last.is_spaced or word.is_field or word.tag != last.tag or word.grid:
            words.append(word)
        else:
            words[-1] = replace(last, text=last.text + word.text, right=word.right, is_spaced=word.is_spaced)
    return words


def split(line: Line, narrowest: float) -> list[Line]:
    """At each gap of so many sizes of its type."""
    words = line.words
    cuts = [
        at
        for at, (last, word) in enumerate(pairwise(words), 1)
        if word.left - last.right >= narrowest * min(last.size, word.size)
    ]
    return [Line(words[first:end]) for first, end in pairwise([0, *cuts, None])] if cuts else [line]


def is_right_to_left(text: str) -> bool:
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def text_of(line: Line) -> str:
    text = " ".join([word.text for word in line.words])
    if not text.isascii():
        text = _in_reading_order(line.words, is_right_to_left(text)) if RIGHT_TO_LEFT.search(text) else text
        text = unicodedata.normalize("NFC", _SHAPED.sub(lambda it: unicodedata.normalize("NFKC", it[0]), text))
    return text.replace("~~ ~~", " ")


def _in_reading_order(words: list[Word], from_the_right: bool) -> str:
    """A run of words in the other direction keeps its own order."""

    def is_other(word: Word) -> bool:
        has_right_to_left = bool(RIGHT_TO_LEFT.search(word.text))
        return not has_right_to_left and bool(re.search("[A-Za-z]", word.text)) if from_the_right else has_right_to_left

    texts = []
    for other, run in groupby(words[::-1] if from_the_right else words, key=is_other):
        for word in reversed([*run]) if other else run:
            texts.append(_turned(word.text) if other != from_the_right and not word.is_field else word.text)
    return " ".join(texts)


def _turned(painted: str) -> str:
    """Figures and Latin letters run from the left all the same. Files differ on which way a bracket is stored."""
    text = re.sub(r"[\dA-Za-z]+(?:[.,:/-][\dA-Za-z]+)*", lambda it: it[0][::-1], painted[::-1])
    return re.sub(r"\((?=\W*$)", ")", re.sub(r"^\)(?=\w)", "(", text))


def cell_text(words: Iterable[Word]) -> str:
    return joined([text_of(line) for line in lines_of(words)])


def joined(texts: Sequence[str]) -> str:
    """Lines that were wrapped, as one."""
    pieces = [last[:-1] + _joint(last, text) for last, text in pairwise(texts)]
    return "".join([*pieces, *texts[-1:]])


def _joint(last: str, text: str) -> str:
    end = last[-1:]
    if end in ("-", "‐") and last[-2:-1].isalnum() and not re.match(r"(?:and|or|und|oder)\s", text):
        return BROKEN
    is_unspaced = (CJK.match(end) and CJK.match(text)) or (end in ("/", "–", "—") and last[-2:-1].strip())
    return end if is_unspaced else f"{end} "


def is_full(line: Line, following: Line, width: float) -> bool:
    """Whether the next word would hardly have fitted on it."""
    word = following.words[-1 if RIGHT_TO_LEFT.match(following.words[-1].text) else 0]
    needed = word.size if CJK.match(word.text) else word.right - word.left
    return line.width + needed + line.size > 0.92 * width


def runs_on(last: str, text: str) -> bool:
    """Whether a sentence seems to go on from one to the other."""
    first = text[:1]
    has_no_case = first.isalpha() and not first.isupper()
    return has_no_case and not last.endswith((".", "!", "?", "。", ":"))
