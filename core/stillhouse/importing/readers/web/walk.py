"""Goes through a page's elements in order, and writes down the blocks that they show."""

import re
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from stillhouse.importing.readers.web.colours import OWN_COLOUR, Colours, are_certain, coloured
from stillhouse.importing.readers.web.selecting import Selecting, selectors_in
from stillhouse.importing.readers.web.styles import Style, declarations_in, style_of
from stillhouse.importing.readers.web.tables import Box, laid_out, text_of
from stillhouse.text.blocks import TICKED, UNTICKED, Block, Heading, ListItem, Paragraph, lowered, raised, struck
from stillhouse.text.clean import one_line, visible

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

MAX_DEPTH = 2_000
MAX_TABLE_CHARACTERS = 30_000_000
"""In all of a page's tables, where a cell counts once for each place that it spans."""

Attributes = dict[str, str | None]
Steps = Iterator["LexborNode"]
"""An element yields its children, each of which has been read when it goes on. So depth costs no recursion."""

_BREAK = "\0"  # The parser lets none through.
_NEVER_SHOWN = set(
    """annotation annotation-xml audio canvas datalist defs desc head iframe metadata noembed noframes noscript rp
    script style symbol template title video -comment""".split()  # noqa: SIM905
)
_BLOCKS = set(
    """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav ol p plaintext pre search section
    summary table tbody td textarea tfoot th thead tr ul xmp""".split()  # noqa: SIM905
)
_APART = {"button", "label", "mtd", "mtr", "rt", "text"}
_VERBATIM = {"pre", "listing", "plaintext", "textarea", "xmp"}
# The first two as in mail, which browsers show in their older manner.
_OWN_SIZE = {"font", "table", "button", "img", "input", "select", "textarea"}
_SCALED = {"svg", "g", "text", "tspan"}
_MARKS = {"sup": raised, "sub": lowered, "s": struck, "strike": struck, "del": struck}
_NUMBERINGS = {"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_NUMBERINGS |= {"lower-roman": "i", "upper-roman": "I", "decimal": "1", "disc": "-", "circle": "-", "square": "-"}
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_NUMBER = re.compile(r"\s*([-+]?\d{1,9})")
_DATA = re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=]*")
_NO_STYLE = Style()


class _Look(NamedTuple):
    """What text takes from the elements around it."""

    is_invisible: bool = False
    is_tiny: bool = False
    keeps_lines: bool = False
    keeps_spaces: bool = False
    is_in_a_row: bool = False
    """Whether its parent sets each child in a box of its own."""


@dataclass
class _List:
    numbering: str = "-"
    number: int = 1
    step: int = 1
    depth: int = -1


class Walk:
    def __init__(self, tree: "LexborHTMLParser", without: str, instead: str) -> None:
        self.has_hidden_text = False
        self._root = tree.root
        selecting = Selecting(tree)
        self._knows_colours = are_certain(tree)
        self._colours = Colours()
        self._declared = declarations_in(tree, selecting, with_colours=self._knows_colours)
        self._unwanted = {key for selector in selectors_in(without) for key in selecting.ids(selector)}
        self._instead = [Paragraph(instead)] if instead else []
        self._blocks: list[Block] = []
        self._texts: list[str] = []
        self._marks: list[tuple[Callable[[str], str], int]] = []  # Each with where it begins in the texts.
        self._look = _Look()
        self._list = _List()
        self._marker = ""  # Of an item that has had no text yet.
        self._rows: list[list[Box]] = []
        self._table_characters = 0

    def blocks(self) -> list[Block]:
        """Raises ValueError."""
        stack: list[Steps] = [iter([self._root] if self._root else [])]
        while stack:
            for node in stack[-1]:
                tag = node.tag or "-comment"
                if tag == "-text":
                    self._write(node.text_content or "")
                elif tag not in _NEVER_SHOWN:
                    stack.append(self._element(node, tag))
                    if len(stack) > MAX_DEPTH + 1:
                        raise ValueError("its elements are nested too deeply; save it as text")
                    break
            else:
                stack.pop()
        return self._blocks

    def _element(self, node: "LexborNode", tag: str) -> Steps:
        attributes = node.attributes
        style = _NO_STYLE
        # A page that hides all of itself only waits for a script.
        if ("style" in attributes or node.mem_id in self._declared) and tag not in ("html", "body"):
            style = style_of(f"{self._declared.get(node.mem_id, '')};{attributes.get('style')}")
        if style.is_hidden or (not style.display and _is_hidden(tag, attributes)):
            self.has_hidden_text = self.has_hidden_text or bool(node.text().strip())
            return
        if node.mem_id in self._unwanted:
            self._end_block()
            self._blocks += self._instead
            return
        outer, colours = self._look, self._colours
        if self._knows_colours and (attributes or tag in OWN_COLOUR or node.mem_id in self._declared):
            self._colours = coloured(colours, tag, attributes, self._declared.get(node.mem_id, ""))
        is_a_block = tag in _BLOCKS or style.display in ("block", "flex", "grid", "list-item", "table", "table-row")
        is_apart = tag in _APART or outer.is_in_a_row or "-" in style.display
        if is_a_block:
            self._end_block()
        elif is_apart:
            self._texts.append(" ")
        if style is not _NO_STYLE or outer.is_in_a_row or outer.is_tiny or tag in _VERBATIM:
            self._look = _inherited(outer, style, tag)
        mark = _MARKS.get(tag) or style.mark
        content = _CONTENT.get(tag)
        steps = content(self, node, attributes, style) if content else node.iter(include_text=True)
        yield from self._marked(steps, mark) if mark else steps
        if is_a_block:
            self._end_block()
        elif is_apart:
            self._texts.append(" ")
        self._look, self._colours = outer, colours

    def _write(self, text: str) -> None:
        look = self._look
        ink, ground = self._colours
        if look.is_invisible or look.is_tiny or (ink and ink == ground):
            self.has_hidden_text = self.has_hidden_text or bool(text.strip())
            self._texts.append(" ")
        else:
            self._texts.append(text.replace("\n", _BREAK) if look.keeps_lines else text)

    def _marked(self, steps: Steps, mark: Callable[[str], str]) -> Steps:
        if sum(it is mark for it, _ in self._marks) >= (1 if mark is struck else 2):
            yield from steps
            return
        self._marks.append((mark, len(self._texts)))
        yield from steps
        self._apply(*self._marks.pop())

    def _apply(self, mark: Callable[[str], str], start: int) -> None:
        self._texts[start:] = [_BREAK.join(map(mark, "".join(self._texts[start:]).split(_BREAK)))]

    def _end_block(self) -> None:
        if not self._texts:
            return
        if self._marks:
            for mark, start in reversed(self._marks):
                self._apply(mark, start)
            self._marks = [(mark, 0) for mark, _ in self._marks]
        text = "".join(self._texts)
        self._texts.clear()
        if text.isspace():
            return
        for paragraph in _paragraphs(text, keeps_spaces=self._look.keeps_spaces):
            depth = max(self._list.depth, 0)
            self._blocks.append(ListItem(self._marker, paragraph, depth) if self._marker else Paragraph(paragraph))
            self._marker = ""

    def _end_marker(self) -> None:
        """For an item that begins with a list or a table. Its number is seen all the same."""
        if self._marker not in ("", "-"):
            self._blocks.append(ListItem(self._marker, "", max(self._list.depth, 0)))
        self._marker = ""

    def _blocks_within(self, node: "LexborNode") -> Generator["LexborNode", None, list[Block]]:
        outer, self._blocks = self._blocks, []
        yield from node.iter(include_text=True)
        self._end_block()
        inner, self._blocks = self._blocks, outer
        return inner

    def _heading(self, node: "LexborNode", *_: object) -> Steps:
        number, self._marker = self._marker.strip("-"), ""
        blocks = yield from self._blocks_within(node)
        if blocks:  # One that was never closed holds all that follows it.
            text = " ".join([number, *text_of(blocks[:1]).split()]).strip()
            self._blocks += [Heading(int(str(node.tag)[1]), text), *blocks[1:]]

    def _listing(self, node: "LexborNode", attributes: Attributes, style: Style) -> Steps:
        self._end_marker()
        outer = self._list
        self._list = _List(_numbering(attributes, style) or ("1" if node.tag == "ol" else "-"), depth=outer.depth + 1)
        if "reversed" in attributes:
            self._list.number, self._list.step = sum(it.tag == "li" for it in node.iter()), -1
        self._list.number = _number(attributes.get("start"), self._list.number)
        yield from node.iter(include_text=True)
        self._end_block()
        self._list = outer

    def _item(self, node: "LexborNode", attributes: Attributes, style: Style) -> Steps:
        number = _number(attributes.get("value"), self._list.number)
        self._list.number = number + self._list.step
        self._marker = _marker(number, _numbering(attributes, style) or self._list.numbering)
        is_a_definition = node.tag == "dd"  # It stands below its term.
        self._list.depth += is_a_definition
        yield from node.iter(include_text=True)
        self._end_block()
        self._list.depth -= is_a_definition
        self._marker = ""

    def _table(self, node: "LexborNode", attributes: Attributes, _: Style) -> Steps:
        self._end_marker()
        outer, self._rows = self._rows, []
        width = 0
        for part in sorted(node.iter(), key=lambda it: {"caption": 0, "thead": 1, "tfoot": 3}.get(str(it.tag), 2)):
            first = len(self._rows)
            yield part
            for below, row in enumerate(reversed(self._rows[first:]), 1):  # No cell reaches out of its group of rows.
                row[:] = [box._replace(rows=below) if not 0 < box.rows <= below else box for box in row]
        rows, self._rows = self._rows, outer
        for row in rows:
            width = max(width, sum(box.columns for box in row))
            spanning = (box for box in row if box.columns * box.rows > 1)
            self._table_characters += 8 * width + sum(
                (len(text_of(it.blocks)) + 8) * it.columns * it.rows for it in spanning
            )
        if self._table_characters > MAX_TABLE_CHARACTERS:
            raise ValueError("its tables are too large, with all the places that their cells span; split it")
        self._blocks += laid_out(rows, is_for_layout=attributes.get("role") in ("presentation", "none"))

    def _row(self, node: "LexborNode", *_: object) -> Steps:
        self._rows.append([])
        return node.iter()

    def _cell(self, node: "LexborNode", attributes: Attributes, _: Style) -> Steps:
        blocks = yield from self._blocks_within(node)
        if not self._rows:  # A drawing or a formula may have an element of this name.
            self._blocks += blocks
            return
        is_header = node.tag == "th" or bool(node.parent and node.parent.parent and node.parent.parent.tag == "thead")
        columns = min(max(_number(attributes.get("colspan"), 1), 1), 1000)  # As in a browser.
        self._rows[-1].append(Box(blocks, columns, _number(attributes.get("rowspan"), 1), is_header))

    def _line_break(self, *_: object) -> Steps:
        self._texts.append(_BREAK)
        return iter(())

    def _control(self, node: "LexborNode", attributes: Attributes, _: Style) -> Steps:
        self._write(f" {_shown_by(node, attributes)} ")
        return iter(())

    def _formula(self, node: "LexborNode", *_: object) -> Steps:
        parts = list(node.iter())
        yield from parts[:1]
        marks = {"msup": [raised], "msub": [lowered], "msubsup": [lowered, raised]}.get(str(node.tag), [])
        for other in parts[1:]:
            yield from self._marked(iter([other]), marks.pop(0) if marks else "/{}".format)


_CONTENT: dict[str, Callable[[Walk, "LexborNode", Attributes, Style], Steps]] = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], Walk._heading),
    **dict.fromkeys(["ol", "ul", "dl", "menu", "dir"], Walk._listing),
    **dict.fromkeys(["li", "dt", "dd"], Walk._item),
    **dict.fromkeys(["td", "th"], Walk._cell),
    **dict.fromkeys(["img", "input", "select", "progress", "meter"], Walk._control),
    **dict.fromkeys(["msup", "msub", "msubsup", "mfrac"], Walk._formula),
    "table": Walk._table,
    "tr": Walk._row,
    "br": Walk._line_break,
}


def _is_hidden(tag: str, attributes: Attributes) -> bool:
    """What can be unfolded or found, as in <details>, is there to be seen."""
    return attributes.get("hidden", "until-found") != "until-found" or (tag == "dialog" and "open" not in attributes)


def _inherited(outer: _Look, style: Style, tag: str) -> _Look:
    return _Look(
        outer.is_invisible if style.is_invisible is None else style.is_invisible,
        (outer.is_tiny and tag not in _OWN_SIZE) if style.is_tiny is None else style.is_tiny and tag not in _SCALED,
        tag in _VERBATIM or (outer.keeps_lines if style.keeps_lines is None else style.keeps_lines),
        tag in _VERBATIM or outer.keeps_spaces,
        style.display.endswith(("flex", "grid")),
    )


def _paragraphs(text: str, *, keeps_spaces: bool) -> list[str]:
    lines = (_DATA.sub("", text) if "data:" in text else text).split(_BREAK)
    if keeps_spaces:
        paragraphs = ["\n".join(visible(line).rstrip() for line in lines)]
    else:
        paragraphs = "\n".join(map(_collapsed, lines)).split("\n\n")
    return [it.strip("\n") for it in paragraphs if it.strip("\n \u200c")]  # Mail is padded with that joiner.


def _collapsed(line: str) -> str:
    if "  " in line or not line.isprintable():  # Splitting into words is the slowest step, and often needless.
        line = " ".join(line.split())
        return line if line.isprintable() else one_line(line)
    return line.strip()


def _shown_by(node: "LexborNode", attributes: Attributes) -> str:
    kind = (attributes.get("type") or "").lower()
    if node.tag == "img" or kind == "image":
        return attributes.get("alt") or ""
    if node.tag == "select":
        chosen = node.css("option[selected]")
        chosen = chosen if "multiple" in attributes else chosen[-1:] or node.css("option")[:1]
        return ", ".join(option.attributes.get("label") or option.text() for option in chosen)
    if kind in ("checkbox", "radio"):
        return TICKED if "checked" in attributes else UNTICKED
    return "" if kind in ("hidden", "password", "file") else attributes.get("value") or ""


def _number(written: str | None, otherwise: int) -> int:
    number = _NUMBER.match(written) if written else None
    return int(number[1]) if number else otherwise


def _numbering(attributes: Attributes, style: Style) -> str:
    styled = [_NUMBERINGS[word] for word in style.numbering.split() if word in _NUMBERINGS]
    return next((it for it in (*styled, attributes.get("type")) if it in ("1", "a", "A", "i", "I", "-")), "") or ""


def _marker(number: int, numbering: str) -> str:
    if numbering == "-":
        return "-"
    if numbering == "1" or not 0 < number < 4000:
        return f"{number}."
    letters = ""
    if numbering in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("a") + letter) + letters
    for numeral, worth in _ROMAN.items():
        count, number = divmod(number, worth)
        letters += numeral * count
    return f"{letters.upper() if numbering.isupper() else letters}."
