"""A paragraph's text, put together from pieces that each have their own look."""

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from stillhouse.importing.readers.office.package import LeftOut, Package
from stillhouse.text.blocks import (
    TICKED,
    UNTICKED,
    Block,
    Heading,
    ListItem,
    Paragraph,
    Table,
    lowered,
    raised,
    struck,
)

LONGEST_HEADING = 200
"""Contracts give whole clauses a heading's style, for the sake of its number."""
WHITE = "ffffff"
UNKNOWN = "?"
"""A background that is not certainly of one colour, so that any text may be seen on it."""

# These fonts draw something else in a letter's place: "mg" with its m in Symbol is micrograms.
_SYMBOL_FONTS = {
    "symbol": dict(
        zip(
            map(chr, [*range(0x20, 0x7F), *range(0xA1, 0xE6), 0xF1, 0xF2]),
            " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
            "ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⟩∫",
            strict=True,
        )
    ),
    "wingdings": dict(zip("¨opqrxýþüûJKLßàáâçèðØ§ln\x9f(*", "☐☐☐☐☐☒☒☑✓✗☺😐☹←→↑↓←→→➢▪●■•☎✉", strict=True)),
    "wingdings 2": dict(zip("£*QSTRPO", "☐☐☒☒☒☑✓✗", strict=True)),
    "wingdings 3": {},
    "webdings": dict(zip("car", "☐✓✗", strict=True)),
}
_SYMBOL = re.compile("[\uf020-\uf0ff]")
_BOX = re.compile("[☐☑☒]")
_SPACES = re.compile("  +")
_SIZED_APART = re.compile("[\u0590-\u1dff\u2e80-\U0010ffff]")  # Such as Arabic and Chinese, by another setting.


class Look(NamedTuple):
    is_hidden: bool = False
    is_struck: bool = False
    shift: int = 0
    """Positive above the line, and negative below it."""
    font: str = ""
    """As `symbol_font` gives it."""
    is_tiny: bool = False
    """Of one point or less."""
    ink: str = ""
    """Six hexadecimal digits, in lower case."""
    ground: str = UNKNOWN
    """The colour behind it."""


PLAIN = Look()


def symbol_font(name: str) -> str:
    return name.lower() if name.lower() in _SYMBOL_FONTS else ""


class Line:
    def __init__(self, package: Package) -> None:
        self.beside: list[Block] = []
        """What is anchored in it, such as a text box."""
        self._package = package
        self._pieces: list[tuple[tuple[bool, int, str], str]] = []

    def add(self, text: str | None, look: Look = PLAIN) -> None:
        if not text:
            return
        is_blank = look.ink == look.ground or (look.is_tiny and not _SIZED_APART.search(text))
        if (look.is_hidden or is_blank) and text.strip():
            self._package.left_out.add(LeftOut.HIDDEN)
            text = " "  # What only cannot be made out still parts the words around it.
        if not look.is_hidden:
            self._pieces.append(((look.is_struck, look.shift, look.font), text))

    def tick(self, is_ticked: bool, look: Look = PLAIN) -> None:
        self.add("☒" if is_ticked else "☐", look._replace(font=""))

    def text(self) -> str:
        """Editors cut text anywhere, so pieces that look alike are joined before they are marked."""
        alike = groupby(self._pieces, itemgetter(0))
        text = "".join([self._seen("".join([piece for _, piece in pieces]), *marks) for marks, pieces in alike])
        if not text.isascii():
            text = _BOX.sub(lambda box: f" {UNTICKED if box[0] == '☐' else TICKED} ", text)
            if _SYMBOL.search(text):
                self._package.left_out.add(LeftOut.SYMBOLS)
                text = _SYMBOL.sub("\ufffd", text)
        return (_SPACES.sub(" ", text) if "  " in text else text).strip()

    def blocks(self, *, heading: int = 0, marker: str = "", depth: int = 0) -> list[Block]:
        text = self.text()
        number = "" if marker == "-" else marker
        if not (text or number):
            return self.beside
        if heading and len(text) <= LONGEST_HEADING:
            return [Heading(min(heading, 9), " ".join(f"{number} {text}".split())), *self.beside]
        return [ListItem(marker, text, depth) if marker else Paragraph(text), *self.beside]

    @staticmethod
    def _seen(text: str, is_struck: bool, shift: int, font: str) -> str:
        if font:
            text = "".join(_symbol(letter, font) for letter in text)
        if shift:
            text = raised(text) if shift > 0 else lowered(text)
        return struck(text) if is_struck else text


def _symbol(letter: str, font: str) -> str:
    """Such a letter is saved either as itself, or moved up into the private range that starts at U+F000."""
    code = ord(letter) - 0xF000 if _SYMBOL.match(letter) else ord(letter)
    if code <= 0x20 or code > 0xFF or code == 0xA0:
        return chr(code)
    return _SYMBOL_FONTS[font].get(chr(code), chr(0xF000 + code))


def flat(blocks: Iterable[Block]) -> str:
    """For a place that holds only text, such as a cell or a note."""
    lines = []
    for block in blocks:
        match block:
            case Table():
                lines += [" | ".join(row) for row in (block.header, *block.rows) if row]
            case ListItem():
                lines.append(f"{block.marker} {block.text}".strip())
            case Heading() | Paragraph():
                lines.append(block.text)
    return "\n".join(lines)


def labelled(label: str, blocks: Iterable[Block]) -> list[Block]:
    text = flat(blocks)
    return [Paragraph(f"{label}: {text}")] if text else []


def comment(author: str, blocks: Iterable[Block]) -> list[Block]:
    return labelled(f"Comment by {author}" if author else "Comment", blocks)


def once(blocks: Iterable[Block]) -> list[Block]:
    """What is on every page. A page's number says nothing here."""
    texts = dict.fromkeys(flat([block]) for block in blocks)
    return [Paragraph(text) for text in texts if not re.fullmatch(r"[-– ]*\d{1,3}[-– ]*", text)]
