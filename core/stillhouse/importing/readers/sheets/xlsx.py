"""Excel's sheets, with the results of formulas as they were last saved."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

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
from stillhouse.importing.readers.office.package import Damaged, LeftOut, Package
from stillhouse.importing.readers.sheets.number_formats import BUILT_IN, shown
from stillhouse.importing.readers.sheets.sheet import FORMULAS, HIDDEN_SHEETS, Sheet
from stillhouse.text.blocks import lowered, raised, struck
from stillhouse.text.clean import well_formed

_ADDRESS = re.compile(r"([A-Z]{1,3})\$?(\d{1,7})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": raised, "subscript": lowered}


class Workbook:
    def __init__(self, package: Package, unread: set[str]) -> None:
        self._package = package
        self._unread = unread
        self._path = package.linked("", "officeDocument") or "xl/workbook.xml"
        self._root = package.part(self._path)
        if child(self._root, "sheets") is None:
            raise Damaged
        from_1904 = is_on(attribute(child(self._root, "workbookPr"), "date1904"))
        self._shown = lru_cache(4096)(partial(shown, from_1904=from_1904))
        self._strings = [_text(it) for it in children(self._linked(self._path, "sharedStrings"), "si")]
        styles = self._linked(self._path, "styles")
        own = {
            integer(it.get("numFmtId")): it.get("formatCode", "") for it in children(child(styles, "numFmts"), "numFmt")
        }
        codes = BUILT_IN | own
        fonts = {
            at for at, it in enumerate(children(child(styles, "fonts"), "font")) if is_on(settings(it).get("strike"))
        }
        self._styles = {
            str(at): (codes.get(integer(it.get("numFmtId"))) or "General", integer(it.get("fontId")) in fonts)
            for at, it in enumerate(children(child(styles, "cellXfs"), "xf"))
        }

    def sheets(self) -> Iterator[Sheet]:
        for listed in children(child(self._root, "sheets"), "sheet"):
            if listed.get("state") in ("hidden", "veryHidden"):
                self._unread.add(HIDDEN_SHEETS)
                continue
            path = self._package.linked(self._path, attribute(listed, "id"))
            if not self._package.has(path):
                raise Damaged
            sheet = Sheet(self._package, listed.get("name", ""), self._unread)
            root = self._package.part(path)
            self._add_cells(sheet, root)
            self._add_layout(sheet, root)
            self._add_what_is_beside(sheet, path)
            yield sheet

    def _linked(self, source: str, link: str) -> Element:
        return self._package.part(self._package.linked(source, link))

    def _add_cells(self, sheet: Sheet, root: Element) -> None:
        number = -1
        for row in children(child(root, "sheetData"), "row"):
            number = integer(row.get("r"), number + 2) - 1
            if is_on(row.get("hidden")):
                sheet.hidden_rows.add(number)
            column = -1
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column(letters[:3]) if letters else column + 1
                text = self._value(cell) if len(cell) else ""
                if text:
                    sheet.cells.setdefault(number, {})[column] = text

    def _value(self, cell: Element) -> str:
        parts = {local(it.tag): it for it in cell}
        value = (parts["v"].text or "") if "v" in parts else ""
        kind = cell.get("t")
        code, is_struck = self._styles.get(cell.get("s", "0"), ("General", False))
        if "is" in parts:
            text = _text(parts["is"])
        elif not value:
            if "f" in parts and not (kind == "str" and "v" in parts):
                self._unread.add(FORMULAS)
            return ""
        elif kind == "b":
            text = "TRUE" if is_on(value) else "FALSE"
        elif kind in ("str", "e", "d", "inlineStr"):
            text = _unescaped(value.removesuffix("T00:00:00") if kind == "d" else value)
        else:
            try:
                text = self._strings[int(value)] if kind == "s" else self._shown(float(value), code)
            except (ValueError, IndexError) as error:
                raise Damaged from error
        if code == ";;;":
            self._package.left_out.add(LeftOut.HIDDEN)
            return ""
        return (struck(text) if is_struck and "~~" not in text else text).strip()

    def _add_layout(self, sheet: Sheet, root: Element) -> None:
        for columns in (it for it in children(child(root, "cols"), "col") if is_on(it.get("hidden"))):
            hidden = range(integer(columns.get("min")) - 1, integer(columns.get("max")))
            self._package.spend(len(hidden), "table cells")
            sheet.hidden_columns.update(hidden)
        for merged in children(child(root, "mergeCells"), "mergeCell"):
            match _places(merged):
                case [(top, left), (bottom, right)]:
                    sheet.merged.append((range(top, bottom + 1), range(left, right + 1)))
        if child(root, "oleObjects") is not None:
            self._package.left_out.add(LeftOut.OBJECTS)

    def _add_what_is_beside(self, sheet: Sheet, path: str) -> None:
        for comment in self._linked(path, "comments").iter("{*}comment"):
            for (row, column), text in zip(_places(comment), children(comment, "text"), strict=False):
                sheet.add_comment(row, column, _text(text))
        drawing = self._package.linked(path, "drawing")
        for element in within(self._package.part(drawing), "sp", *GRAPHICS):
            if local(element.tag) != "sp":
                sheet.beside += graphic(self._package, drawing, element)
            elif is_on(attribute(child(element, "nvSpPr", "cNvPr"), "hidden")):
                self._package.left_out.add(LeftOut.HIDDEN)
            else:
                lines = (drawn_line(self._package, it) for it in children(child(element, "txBody"), "p"))
                sheet.beside += [block for line in lines for block in line.blocks()]


def _text(string: Element) -> str:
    """Without the guides to pronunciation that Japanese cells have."""
    texts = []
    for part in string:
        if local(part.tag) == "t":
            texts.append(part.text or "")
        elif local(part.tag) == "r":
            look = settings(child(part, "rPr"))
            text = _SHIFTS.get(look.get("vertAlign", ""), str)(part.findtext("{*}t", ""))
            texts.append(struck(text) if is_on(look.get("strike")) else text)
    return _unescaped("".join(texts))


def _unescaped(text: str) -> str:
    return well_formed(_ESCAPE.sub(lambda it: chr(int(it[1], 16)), text)).replace("\r", "") if "_x" in text else text


def _places(element: Element) -> list[tuple[int, int]]:
    return [(int(row) - 1, _column(letters)) for letters, row in _ADDRESS.findall(element.get("ref", ""))]


@lru_cache(1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters.upper()))) - 1
