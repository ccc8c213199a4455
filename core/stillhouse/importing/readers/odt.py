"""An OpenDocument text or presentation as it is seen once its tracked changes are accepted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import repeat
from typing import NamedTuple

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Item, Reader
from stillhouse.importing.readers.office.elements import (
    Element,
    attribute,
    child,
    children,
    integer,
    is_on,
    local,
    within,
)
from stillhouse.importing.readers.office.lines import PLAIN, Line, Look, comment, flat, labelled, once
from stillhouse.importing.readers.office.numbering import BULLET, LEVELS, Level, Tally
from stillhouse.importing.readers.office.odt_styles import DRAWING, Styles, paper
from stillhouse.importing.readers.office.package import Damaged, LeftOut, Package, opened
from stillhouse.importing.readers.office.tables import Slot, table
from stillhouse.text.blocks import Block, Heading, Page, Paragraph

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NOT_SHOWN = ("tracked-changes", "forms", "number", "script", "binary-data", "notes")
_FAMILIES = {"p": "paragraph", "h": "paragraph", "table": "table"}
_WHITE_SPACE = re.compile("[\t\r\n]")


def _read(file: File) -> Iterator[Item]:
    with opened(file, "an OpenDocument file") as package:
        text = _Text(package)
        yield package.document(text.whole(), "odp" if file.ending == ".odp" else "odt", text.title)


class _List(NamedTuple):
    tally: Tally
    levels: dict[int, Level]
    depth: int


class _Text:
    def __init__(self, package: Package) -> None:
        self.title = ""
        self._package = package
        self._content = package.part("content.xml")
        self._common = package.part("styles.xml")
        self._styles = Styles(self._common, self._content)
        self._paper = Look(ground=paper(self._common, self._content))
        self._outline = Tally(package)
        self._tallies: dict[str, Tally] = defaultdict(partial(Tally, package))
        """By a list's id, and by its style for the last list that had it."""
        self._cited: list[Block] = []
        self._controls = {attribute(it, "id"): it for form in self._content.iter("{*}form") for it in form}

    def whole(self) -> list[Block]:
        slides = child(self._content, "body", "presentation")
        if slides is not None:
            pages = [block for it in enumerate(children(slides, "page"), 1) for block in self._slide(*it)]
            return [*self._on_every_slide(slides), *pages]
        text = child(self._content, "body", "text")
        if text is None:
            raise Damaged
        in_use = self._pages_in_use(text)
        body = self._blocks(text, is_body=True)
        self._styles = Styles(self._common)  # The margins' own styles may have the same names as the body's.
        return [*self._margins(in_use, "header"), *body, *self._margins(in_use, "footer"), *self._cited]

    def _slide(self, number: int, slide: Element) -> list[Block]:
        if self._styles.setting("drawing-page", attribute(slide, "style-name"), "visibility") == "hidden":
            self._package.left_out.add(LeftOut.HIDDEN_SLIDES)
            return []
        shapes = sorted(slide, key=lambda it: attribute(it, "class") != "title")
        blocks = [block for it in shapes for block in self._block(it)]
        notes = [block for it in children(slide, "notes") for block in self._blocks(it)]
        return [Page(number), *blocks, *labelled("Speaker's notes", notes), *self._take_cited()]

    def _on_every_slide(self, slides: Element) -> list[Block]:
        names = {attribute(it, "master-page-name") for it in slides}
        masters = [it for it in self._common.iter("{*}master-page") if attribute(it, "name") in names]
        shapes = [it for master in masters for it in master if not attribute(it, "class")]
        footers = [Paragraph(it.text) for it in children(slides, "footer-decl") if it.text]
        return once([*(block for it in shapes for block in self._block(it)), *footers])

    def _pages_in_use(self, text: Element) -> list[Element]:
        pages = {attribute(it, "name"): it for it in self._common.iter("{*}master-page")}
        names = [
            self._styles.setting(_FAMILIES[local(it.tag)], attribute(it, "style-name"), "master-page-name")
            for it in within(text, *_FAMILIES, "tracked-changes")
            if local(it.tag) in _FAMILIES
        ]
        names[:1] = [next(iter(names), "") or "Standard"]
        names = list(dict.fromkeys(names))
        names += [attribute(pages.get(name), "next-style-name") for name in names]
        return [pages[name] for name in dict.fromkeys(names) if name in pages]

    def _margins(self, pages: list[Element], kind: str) -> list[Block]:
        margins = [it for page in pages for it in page if local(it.tag).startswith(kind)]
        return once(block for it in margins if attribute(it, "display") != "false" for block in self._blocks(it))

    def _take_cited(self) -> list[Block]:
        cited, self._cited = self._cited, []
        return cited

    def _blocks(self, parent: Element, *, is_body: bool = False) -> list[Block]:
        blocks = []
        for element in parent:
            blocks += self._block(element, is_body=is_body)
            blocks += self._take_cited() if is_body else []
        return blocks

    def _block(self, element: Element, *, is_body: bool = False) -> list[Block]:
        match local(element.tag):
            case "p" | "h":
                return self._paragraph(element)
            case "list":
                return list(self._list(element, None, is_body=is_body))
            case "table":
                return table(self._package, self._rows(element), self._blocks)
            case "section" if attribute(element, "display") == "none" or is_on(attribute(element, "is-hidden")):
                self._package.left_out.add(LeftOut.HIDDEN)
            case "frame":
                return self._frame(element)
            case "control":
                line = Line(self._package)
                self._control(element, line)
                return line.blocks()
            case "annotation":
                author = "".join(it.text or "" for it in children(element, "creator"))
                blocks = self._blocks(element)
                self._cited += comment(author, blocks)
            case name if name not in _NOT_SHOWN:
                return self._blocks(element, is_body=is_body)
        return []

    def _paragraph(self, element: Element, numbering: _List | None = None) -> list[Block]:
        style = attribute(element, "style-name")
        look = self._styles.look("paragraph", style, self._around(element))
        if any(is_on(attribute(it, "is-hidden")) for it in children(element, "hidden-paragraph")):
            self._package.left_out.add(LeftOut.HIDDEN)
            return []
        line = Line(self._package)
        self._inline(element, line, look)
        if look.is_hidden and not line.text():
            return []
        heading = min(integer(attribute(element, "outline-level")) or 1, LEVELS) if local(element.tag) == "h" else 0
        if heading and not numbering and not is_on(attribute(element, "is-list-header")):
            numbering = _List(self._outline, self._styles.lists.get("Outline", {}), heading - 1)
            if is_on(attribute(element, "restart-numbering")):
                self._outline.restart(heading - 1, integer(attribute(element, "start-value"), 1))
        if "Title" in (style, self._styles.setting("paragraph", style, "parent-style-name")):
            self.title = self.title or " ".join(line.text().split())
            heading = 1
        if not numbering:
            return line.blocks(heading=heading)
        marker = numbering.tally.marker(numbering.levels, numbering.depth)
        return line.blocks(heading=heading, marker=marker, depth=numbering.depth)

    def _around(self, paragraph: Element) -> Look:
        """What is behind a cell, a shape or a comment is not worked out."""
        box = next(paragraph.iterancestors("{*}table-cell", "{*}annotation", f"{DRAWING}*"), None)
        return self._paper if box is None else PLAIN

    def _list(self, element: Element, outer: _List | None, *, is_body: bool) -> Iterator[Block]:
        style = attribute(element, "style-name")
        if outer:
            own = _List(outer.tally, self._styles.lists.get(style, outer.levels), min(outer.depth + 1, LEVELS - 1))
        else:
            first = attribute(child(element, "list-item", "p"), "style-name")
            style = style or self._styles.setting("paragraph", first, "list-style-name")
            goes_on = attribute(element, "continue-list") or is_on(attribute(element, "continue-numbering"))
            tally = self._tallies[attribute(element, "continue-list") or style] if goes_on else Tally(self._package)
            self._tallies[style] = self._tallies[attribute(element, "id")] = tally
            own = _List(tally, self._styles.lists.get(style) or dict.fromkeys(range(LEVELS), BULLET), 0)
        for item in element:
            if attribute(item, "start-value"):
                own.tally.restart(own.depth, integer(attribute(item, "start-value")))
            is_numbered = local(item.tag) == "list-item"
            for part in item:
                if local(part.tag) == "list":
                    yield from self._list(part, own, is_body=is_body)
                elif local(part.tag) in ("p", "h"):
                    yield from self._paragraph(
                        part, own if is_numbered else own._replace(tally=Tally(self._package), levels={})
                    )
                    is_numbered = False
                yield from self._take_cited() if is_body else []

    def _inline(self, parent: Element, line: Line, look: Look) -> None:
        line.add(_WHITE_SPACE.sub(" ", parent.text or ""), look)
        for element in parent:
            name = local(element.tag)
            if name in _CHARACTERS:
                line.add(_CHARACTERS[name], look)
            elif name == "span":
                self._inline(element, line, self._styles.look("text", attribute(element, "style-name"), look))
            elif look.is_hidden or is_on(attribute(element, "is-hidden")) or attribute(element, "display") == "none":
                line.add("".join(element.itertext()), Look(is_hidden=True))
            elif name == "note":
                number = "".join(it.text or "" for it in children(element, "note-citation"))
                label = f"{attribute(element, 'note-class', 'footnote')} {number}"
                line.add(f"[{label}]")
                blocks = self._blocks(element)
                self._cited += labelled(label[:1].upper() + label[1:], blocks)
            elif name == "control":
                self._control(element, line)
            elif name == "fieldmark":
                _form_field(element, line)
            elif name == "ruby-text":
                line.add(f"({element.text or ''})", look)
            elif name == "frame" and child(element, "object") is not None:
                line.add(f" {flat(self._frame(element))} ")
            elif name == "annotation" or element.tag.startswith(DRAWING):
                line.beside += self._block(element)
            elif name == "a":  # It has a colour of its own.
                self._inline(element, line, look._replace(ink=""))
            elif name not in _NOT_SHOWN:
                self._inline(element, line, look)
            line.add(_WHITE_SPACE.sub(" ", element.tail or ""), look)

    def _control(self, element: Element, line: Line) -> None:
        control = self._controls.pop(attribute(element, "control"), None)
        if control is None or local(control.tag) in ("password", "hidden"):
            return
        if local(control.tag) in ("checkbox", "radio"):
            line.tick(attribute(control, "current-state") == "checked" or is_on(attribute(control, "current-selected")))
        chosen = [attribute(it, "label") for it in control if is_on(attribute(it, "current-selected"))]
        line.add(" ".join(["", attribute(control, "label"), attribute(control, "current-value"), *chosen, ""]))

    def _frame(self, frame: Element) -> list[Block]:
        """Its first child is what it shows. Any others are stand-ins for that."""
        for shown in frame[:1]:
            if local(shown.tag) == "image":
                self._package.left_out.add(LeftOut.PICTURES)
            elif local(shown.tag) not in ("text-box", "table"):
                return self._object(shown)
            blocks = self._block(shown)
            if attribute(frame, "class") == "title" and blocks:
                return [Heading(1, " ".join(flat(blocks).split()))]
            return [] if attribute(frame, "class") == "page-number" else blocks
        return []

    def _object(self, element: Element) -> list[Block]:
        """Of these only a formula is read, as it was typed."""
        inner = None
        with suppress(Damaged):
            inner = self._package.part(f"{attribute(element, 'href').removeprefix('./').rstrip('/')}/content.xml")
        typed = child(inner, "semantics", "annotation")
        if typed is not None and typed.text:
            return [Paragraph(" ".join(typed.text.split()))]
        self._package.left_out.add(LeftOut.OBJECTS if child(inner, "body", "chart") is None else LeftOut.CHARTS)
        return []

    def _rows(self, element: Element) -> Iterator[Iterator[Slot]]:
        return map(self._slots, self._repeated(within(element, "table-row"), "number-rows-repeated"))

    def _slots(self, row: Element) -> Iterator[Slot]:
        is_header = next(row.iterancestors("{*}table-header-rows", "{*}table")).tag.endswith("rows")
        for start, cell in enumerate(self._repeated(row, "number-columns-repeated")):
            columns = integer(attribute(cell, "number-columns-spanned"))
            yield Slot(cell, start, columns, local(cell.tag) == "covered-table-cell", is_header)

    def _repeated(self, elements: Iterable[Element], count: str) -> Iterator[Element]:
        """A copy counts towards the limits as if it were written out."""
        for element in elements:
            copies = integer(attribute(element, count)) or 1
            if copies > 1:
                for it in element.iter():
                    texts = [it.text or "", it.tail or "", *it.values()]
                    self._package.spend(copies * len(texts), "XML tags and attributes")
                    self._package.spend(copies * sum(map(len, texts)), "bytes of XML")
            yield from repeat(element, copies)


def _form_field(element: Element, line: Line) -> None:
    """One of Word's, kept by LibreOffice."""
    values = defaultdict(list)
    for setting in element:
        values[attribute(setting, "name")].append(attribute(setting, "value"))
    if attribute(element, "type").endswith("CHECKBOX"):
        line.tick("true" in values["Checkbox_Checked"])
    chosen = integer("".join(values["Dropdown_Selected"]))
    line.add("".join(values["Dropdown_ListEntry"][chosen : chosen + 1]))


READER = Reader("OpenDocument", (".odt", ".ott", ".odp"), lambda _: True, _read)
