"""A PowerPoint presentation: each slide is a page, with its title, its shapes and the speaker's notes."""

from collections.abc import Container, Iterator
from functools import cache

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
    within,
)
from stillhouse.importing.readers.office.lines import flat, labelled
from stillhouse.importing.readers.office.numbering import BULLET, LEVELS, Level, Tally
from stillhouse.importing.readers.office.package import Damaged, LeftOut, Package, opened
from stillhouse.importing.readers.office.slide_colours import Backdrop
from stillhouse.importing.readers.office.tables import Slot, table
from stillhouse.text.blocks import Block, Heading, Page

_TITLES = ("title", "ctrTitle")
_DIGITS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PATTERNS = {"ParenBoth": "(%{})", "ParenR": "%{})", "Plain": "%{}"}

Bullets = dict[int, Level]
"""By depth."""


def _read(file: File) -> Iterator[Item]:
    with opened(file, "a presentation") as package:
        yield package.document(list(_Deck(package).blocks()), "pptx")


class _Deck:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._layout = cache(self._read_layout)
        self._shared = cache(package.part)
        self._said: set[str] = set()
        """What slides repeat is read once."""

    def blocks(self) -> Iterator[Block]:
        package = self._package
        main = package.linked("", "officeDocument")
        root = package.part(main)
        if local(root.tag) != "presentation":
            raise Damaged
        for number, entry in enumerate(children(child(root, "sldIdLst"), "sldId"), 1):
            path = package.linked(main, next((it for key, it in entry.items() if key.endswith("}id")), ""))
            if not package.has(path):
                raise Damaged
            slide = package.part(path)
            if is_on(attribute(slide, "show", "1")):
                yield Page(number)
                yield from self._slide(slide, path)
            else:
                package.left_out.add(LeftOut.HIDDEN_SLIDES)

    def _slide(self, slide: Element, path: str) -> Iterator[Block]:
        package = self._package
        bullets, background, backdrop = self._layout(package.linked(path, "slideLayout"))
        behind = backdrop.colours(slide)
        for shape in sorted(self._shapes(slide), key=lambda it: _role(it) not in _TITLES):
            blocks = self._shape(shape, path, bullets.get(attribute(_placeholder(shape), "idx"), {}), behind)
            if _role(shape) in _TITLES and blocks:
                yield Heading(1, " ".join(flat(blocks).split()))
            elif _role(shape) in ("ftr", "dt"):
                yield from self._if_new(blocks)
            elif _role(shape) != "sldNum":
                yield from blocks
        if is_on(attribute(slide, "showMasterSp", "1")):
            yield from self._if_new(background)
            background.clear()
        notes = package.linked(path, "notesSlide")
        shapes = [it for it in self._shapes(package.part(notes)) if _role(it) in ("body", "")]
        yield from labelled("Speaker's notes", [block for it in shapes for block in self._shape(it, notes, {})])
        if package.linked(path, "comments"):
            package.left_out.add(LeftOut.COMMENTS)

    def _read_layout(self, path: str) -> tuple[dict[str, Bullets], list[Block], Backdrop]:
        """The bullets of each placeholder, the text that it puts on every slide, and what it puts behind them."""
        master_path = self._package.linked(path, "slideMaster")
        layout, master = self._package.part(path), self._shared(master_path)
        backdrop = Backdrop(layout, master, self._shared(self._package.linked(master_path, "theme")))
        of_body = _bullets(child(master, "txStyles", "bodyStyle"))
        bullets = {
            attribute(_placeholder(it), "idx"): of_body | _bullets(child(it, "txBody", "lstStyle"))
            for it in self._shapes(layout)
            if _role(it) in ("body", "obj") and attribute(_placeholder(it), "idx")
        }
        shown = {path: layout} | ({master_path: master} if is_on(attribute(layout, "showMasterSp", "1")) else {})
        shapes = [(it, source) for source, root in shown.items() for it in self._shapes(root) if not _role(it)]
        texts = [it for it in shapes if local(it[0].tag) == "sp" and child(it[0], "txBody", "p", "r") is not None]
        return bullets, [block for shape, source in texts for block in self._shape(shape, source, {})], backdrop

    def _if_new(self, blocks: list[Block]) -> Iterator[Block]:
        for block in blocks:
            if flat([block]) not in self._said:
                self._said.add(flat([block]))
                yield block

    def _shapes(self, parent: Element) -> Iterator[Element]:
        for shape in within(parent, "sp", "pic", "graphicFrame", "grpSp"):
            if is_on(attribute(child(next(iter(shape), None), "cNvPr"), "hidden")):
                self._package.left_out.add(LeftOut.HIDDEN)
            elif local(shape.tag) == "grpSp":
                yield from self._shapes(shape)
            else:
                yield shape

    def _shape(self, shape: Element, path: str, bullets: Bullets, behind: Container[str] = ()) -> list[Block]:
        blocks: list[Block] = []
        for element in within(shape, "txBody", "tbl", *GRAPHICS):
            if local(element.tag) == "txBody":
                blocks += self._text(element, bullets | _bullets(child(element, "lstStyle")), behind)
            elif local(element.tag) == "tbl":
                blocks += table(
                    self._package, map(_slots, children(element, "tr")), lambda it: self._shape(it, path, {})
                )
            else:
                blocks += graphic(self._package, path, element)
        return blocks

    def _text(self, body: Element, bullets: Bullets, behind: Container[str]) -> Iterator[Block]:
        tally = Tally(self._package)
        levels: Bullets = {}
        for paragraph in children(body, "p"):
            line = drawn_line(self._package, paragraph, behind)
            if not line.text():
                continue
            properties = child(paragraph, "pPr")
            depth = min(integer(attribute(properties, "lvl")), LEVELS - 1)
            level = _bullet(properties, depth) or bullets.get(depth, Level())
            if levels.get(depth) != level:
                tally.restart(depth, level.start)
            levels[depth] = level
            yield from line.blocks(marker=tally.marker(levels, depth), depth=depth)


def _placeholder(shape: Element) -> "Element | None":
    return child(next(iter(shape), None), "nvPr", "ph")


def _role(shape: Element) -> str:
    """Empty for a shape that is no placeholder."""
    placeholder = _placeholder(shape)
    return "" if placeholder is None else attribute(placeholder, "type", "obj")


def _bullets(style: "Element | None") -> Bullets:
    if style is None or not len(style):
        return {}
    levels = {depth: _bullet(child(style, f"lvl{depth + 1}pPr"), depth) for depth in range(LEVELS)}
    return {depth: level for depth, level in levels.items() if level}


def _bullet(properties: "Element | None", depth: int) -> Level | None:
    for element in () if properties is None else properties:
        match local(element.tag):
            case "buNone":
                return Level()
            case "buChar" | "buBlip":
                return BULLET
            case "buAutoNum":
                kind = attribute(element, "type")
                pattern = next((it for ending, it in _PATTERNS.items() if kind.endswith(ending)), "%{}.")
                start = integer(attribute(element, "startAt"), 1)
                return Level(pattern.format(depth + 1), _DIGITS.get(kind[:7], "1"), start)
    return None


def _slots(row: Element) -> Iterator[Slot]:
    for start, cell in enumerate(children(row, "tc")):
        is_covered = is_on(cell.get("hMerge")) or is_on(cell.get("vMerge"))
        yield Slot(cell, start, integer(cell.get("gridSpan")), is_covered, is_header=False)


READER = Reader("PowerPoint", (".pptx", ".pptm", ".ppsx"), lambda _: True, _read)
