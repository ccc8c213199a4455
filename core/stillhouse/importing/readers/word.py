"""A Word document as it is seen once its tracked changes are accepted."""

import re
from collections import Counter
from collections.abc import Iterator

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Item, Reader
from stillhouse.importing.readers.office.drawings import GRAPHICS, drawn_line, graphic
from stillhouse.importing.readers.office.elements import (
    Element,
    attribute,
    child,
    children,
    integer,
    is_on,
    local,
    settings,
    within,
)
from stillhouse.importing.readers.office.formulas import formula
from stillhouse.importing.readers.office.lines import UNKNOWN, Line, Look, comment, labelled, once, symbol_font
from stillhouse.importing.readers.office.package import Damaged, LeftOut, Package, opened
from stillhouse.importing.readers.office.tables import Slot, table
from stillhouse.importing.readers.office.word_fields import Fields
from stillhouse.importing.readers.office.word_styles import Settings, Styles, fill, paper
from stillhouse.text.blocks import Block

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = ("footnoteReference", "endnoteReference", "commentReference")
_DRAWINGS = ("drawing", "pict", "object")
_SHAPES = ("anchor", "inline", "shape", "rect", "roundrect", "oval", "group")
_IN_A_RUN = ("t", "rPr", "fldChar", "instrText", "sym", "ruby", *_CHARACTERS, *_NOTES, *_DRAWINGS)


def _read(file: File) -> Iterator[Item]:
    with opened(file, "a Word document") as package:
        word = _Word(package)
        yield package.document(word.blocks(), "docx", word.title)


class _Word:
    """What the body, the notes and the margins of one document share."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.main = package.linked("", "officeDocument")
        self.styles = Styles(package, self.main)
        self.title = ""
        self.paper = UNKNOWN
        self.cited: list[Block] = []
        """Notes and comments that wait for the end of the paragraph or table that cites them."""
        self._counts: Counter[str] = Counter()
        self._paths = {kind: package.linked(self.main, f"{kind}s") for kind in ("footnote", "endnote", "comment")}
        self._notes = {
            (kind, attribute(note, "id")): note for kind, path in self._paths.items() for note in package.part(path)
        }

    def blocks(self) -> list[Block]:
        root = self.package.part(self.main)
        if child(root, "body") is None:
            raise Damaged
        headers, footers = self._margins(root, "header"), self._margins(root, "footer")
        self.paper = UNKNOWN if self.styles.shades_all else paper([root, *headers.values(), *footers.values()])
        body = _Story(self, self.main).blocks(root, self.paper, is_body=True)
        return [*self._once(headers), *body, *self._once(footers), *self.cited]

    def cite(self, kind: str, reference: Element) -> str:
        """Returns the mark that stands for it in the text."""
        note = self._notes.pop((kind, attribute(reference, "id")), None)
        if note is None:
            return ""
        blocks = _Story(self, self._paths[kind]).blocks(note, UNKNOWN if kind == "comment" else self.paper)
        if kind == "comment":
            self.cited += comment(attribute(note, "author"), blocks)
            return ""
        if is_on(attribute(reference, "customMarkFollows")):  # Its mark is ordinary text, here and in the note.
            self.cited += labelled(kind.title(), blocks)
            return ""
        self._counts[kind] += 1
        self.cited += labelled(f"{kind.title()} {self._counts[kind]}", blocks)
        return f"[{kind} {self._counts[kind]}]"

    def _margins(self, root: Element, kind: str) -> dict[str, Element]:
        """By path. A file keeps those for first and even pages even when they are switched off."""
        has_even = settings(self.package.part(self.package.linked(self.main, "settings"))).get("evenAndOddHeaders")
        link_ids: dict[str, str] = {}
        paths = []
        for section in root.iter("{*}sectPr"):
            shown = {"first": settings(section).get("titlePg"), "default": "on", "even": has_even}
            for reference in children(section, f"{kind}Reference"):
                link_ids[attribute(reference, "type", "default")] = attribute(reference, "id")
            paths += [self.package.linked(self.main, link_ids.get(it, "")) for it in shown if is_on(shown[it])]
        return {path: self.package.part(path) for path in dict.fromkeys(paths)}

    def _once(self, margins: dict[str, Element]) -> list[Block]:
        return once(block for path, it in margins.items() for block in _Story(self, path).blocks(it, self.paper))


class _Story:
    """Text that flows on: the body, a note, a header or a text box."""

    def __init__(self, word: _Word, path: str) -> None:
        self._word = word
        self._package = word.package
        self._path = path
        self._fields = Fields(word.package)

    def blocks(self, parent: Element, ground: str, *, is_body: bool = False) -> list[Block]:
        """`ground` is the colour behind it."""
        blocks: list[Block] = []
        line = Line(self._package)
        for element in within(parent, "p", "tbl", "altChunk", "oMath"):
            name = local(element.tag)
            if name == "p":
                ended = self._paragraph(element, line, ground)
                if ended is None:
                    continue
                blocks += ended
            elif name == "tbl":
                blocks += line.blocks() + table(self._package, _rows(element), self._cell)
            elif name == "oMath":
                line.add(formula(element))
                blocks += line.blocks()
            else:
                self._package.left_out.add(LeftOut.OBJECTS)
                continue
            line = Line(self._package)
            if is_body:
                blocks += self._word.cited
                self._word.cited.clear()
        if is_body and self._fields.hiding:  # One was never closed.
            self._package.left_out.add(LeftOut.FIELDS)
        return blocks + line.blocks()

    def _cell(self, cell: Element) -> list[Block]:
        """One without a fill of its own may have that of a table style."""
        own = UNKNOWN if self._word.paper == UNKNOWN else fill(child(cell, "tcPr", "shd"))
        return self.blocks(cell, own or UNKNOWN)

    def _paragraph(self, element: Element, line: Line, ground: str) -> list[Block] | None:
        """None if its end is deleted, so that it runs on into the next."""
        styles = self._word.styles
        properties = child(element, "pPr")
        found = styles.of_paragraph(properties, ground)
        self._inline(element, line, found)
        end = child(properties, "rPr")
        if end is not None and settings(end).keys() & {"del", "moveFrom"}:
            return None
        if (styles.of_run(end, found).is_hidden or child(properties, "sectPr") is not None) and not line.text():
            return line.beside  # It takes no number.
        marker, depth = styles.marker(found)
        level = integer(found.get("outlineLvl"), 9)
        if found.get("name") == "title":
            self._word.title = self._word.title or " ".join(line.text().split())
            level = 0
        return line.blocks(heading=level + 1 if level < 9 else 0, marker=marker, depth=depth)

    def _inline(self, parent: Element, line: Line, paragraph: Settings) -> None:
        for element in within(parent, "r", "sdt", "oMath", "pPr"):
            name = local(element.tag)
            if name == "r":
                self._run(element, line, paragraph)
            elif name == "oMath":
                line.add(f" {formula(element)} ")
            elif name == "sdt":
                box = child(element, "sdtPr", "checkbox")
                run = child(element, "sdtContent", "r")
                if box is None or run is None:
                    self._inline(element, line, paragraph)
                else:
                    look = self._word.styles.of_run(child(run, "rPr"), paragraph)
                    line.tick(is_on(settings(box).get("checked")), look)

    def _run(self, run: Element, line: Line, paragraph: Settings) -> None:
        look = self._word.styles.of_run(None, paragraph)
        for element in within(run, *_IN_A_RUN):
            name = local(element.tag)
            if name == "rPr":
                look = self._word.styles.of_run(element, paragraph)
            elif name == "fldChar":
                self._fields.mark(element, line, look)
            elif name == "instrText":
                self._fields.code(element.text or "")
            elif self._fields.hiding:
                continue
            elif name == "t":
                line.add(element.text, look)
            elif name in _CHARACTERS:
                line.add(_CHARACTERS[name], look)
            elif look.is_hidden:
                self._package.left_out.add(LeftOut.HIDDEN)
            else:
                self._object(element, line, look, paragraph)

    def _object(self, element: Element, line: Line, look: Look, paragraph: Settings) -> None:
        match local(element.tag):
            case "sym":
                code = attribute(element, "char")
                letter = chr(int(code, 16)) if re.fullmatch("(?i)(?!d[89a-f])[0-9a-f]{2,4}", code) else "\uf0ff"
                line.add(letter, look._replace(font=symbol_font(attribute(element, "font"))))
            case name if name in _NOTES:
                line.add(self._word.cite(name.removesuffix("Reference"), element))
            case "ruby":
                for base, reading in zip(children(element, "rubyBase"), children(element, "rt"), strict=False):
                    self._inline(base, line, paragraph)
                    line.add("(", look)
                    self._inline(reading, line, paragraph)
                    line.add(")", look)
            case _:
                line.beside += self._drawing(element)

    def _drawing(self, drawing: Element) -> Iterator[Block]:
        for element in within(drawing, "txbxContent", "textpath", "p", *_SHAPES, *GRAPHICS):
            name = local(element.tag)
            if is_on(attribute(child(element, "docPr"), "hidden")) or "visibility:hidden" in attribute(
                element, "style"
            ):
                self._package.left_out.add(LeftOut.HIDDEN)
            elif name in _SHAPES:
                yield from self._drawing(element)
            elif name == "txbxContent":
                yield from _Story(self._word, self._path).blocks(element, UNKNOWN)
            elif name == "textpath":  # WordArt, or a watermark.
                line = Line(self._package)
                line.add(attribute(element, "string"))
                yield from line.blocks()
            elif name == "p":
                yield from drawn_line(self._package, element).blocks()
            else:
                yield from graphic(self._package, self._path, element)


def _rows(element: Element) -> Iterator[list[Slot]]:
    for row in within(element, "tr"):
        found = settings(child(row, "trPr"))
        if "del" in found:
            continue
        start = integer(found.get("gridBefore"))
        slots: list[Slot] = []
        for cell in within(row, "tc"):
            own = settings(child(cell, "tcPr"))
            columns = integer(own.get("gridSpan")) or 1
            if "cellDel" in own:
                continue
            if slots and own.get("hMerge", "restart") != "restart":
                slots[-1] = slots[-1]._replace(columns=slots[-1].columns + columns)
            else:
                is_covered = own.get("vMerge", "restart") != "restart"
                slots.append(Slot(cell, start, columns, is_covered, is_on(found.get("tblHeader"))))
            start += columns
        yield slots


READER = Reader("Word", (".docx", ".docm", ".dotx", ".dotm"), lambda _: True, _read)
