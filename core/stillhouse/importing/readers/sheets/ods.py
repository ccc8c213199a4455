"""OpenDocument sheets. Each cell is saved with the text that it shows."""

import re
from collections.abc import Iterator

from stillhouse.importing.readers.office.elements import Element, attribute, child, children, integer, local, within
from stillhouse.importing.readers.office.lines import PLAIN, Line, Look
from stillhouse.importing.readers.office.odt_styles import Styles
from stillhouse.importing.readers.office.package import Damaged, LeftOut, Package
from stillhouse.importing.readers.sheets.sheet import FORMULAS, HIDDEN_SHEETS, Sheet

_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_NOT_TEXT = {"image": LeftOut.PICTURES, "object": LeftOut.CHARTS, "object-ole": LeftOut.OBJECTS}
_VALUES = ("string-value", "value", "date-value", "time-value", "boolean-value")
_DATE_IN_DIGITS = re.compile(r"\d+[-/.]\d+[-/.]\d+")


class Workbook:
    def __init__(self, package: Package, unread: set[str]) -> None:
        self._package = package
        self._unread = unread
        self._root = package.part("content.xml")
        self._styles = Styles(package.part("styles.xml"), self._root)
        if child(self._root, "body", "spreadsheet") is None:
            raise Damaged

    def sheets(self) -> Iterator[Sheet]:
        for table in children(child(self._root, "body", "spreadsheet"), "table"):
            if self._styles.setting("table", attribute(table, "style-name"), "display") == "false":
                self._unread.add(HIDDEN_SHEETS)
                continue
            sheet = Sheet(self._package, attribute(table, "name"), self._unread)
            rows = columns = range(0)
            for element in within(table, "table-column", "table-row", "shapes"):
                own = _attributes(element)
                if local(element.tag) == "table-row":
                    rows = range(rows.stop, rows.stop + integer(own.get("number-rows-repeated"), 1))
                    self._add_row(
                        sheet, element, rows, is_hidden="visibility" in own and own["visibility"] != "visible"
                    )
                elif local(element.tag) == "shapes":
                    self._add_drawing(sheet, element)
                else:
                    columns = range(columns.stop, columns.stop + integer(own.get("number-columns-repeated"), 1))
                    if own.get("visibility", "visible") != "visible":
                        self._package.spend(len(columns), "table cells")
                        sheet.hidden_columns.update(columns)
            yield sheet

    def _add_row(self, sheet: Sheet, row: Element, rows: range, *, is_hidden: bool) -> None:
        """Empty cells may be repeated to the sheet's end, and cost nothing."""
        if is_hidden:
            sheet.hidden_rows.update((rows.start, rows.stop - 1))
        column = 0
        for cell in row:
            own = _attributes(cell)
            count = integer(own.get("number-columns-repeated"), 1)
            text = self._shown(cell, own) if local(cell.tag) == "table-cell" else ""
            if text:
                self._package.spend(count * len(rows) - 1, "table cells")
                sheet.hidden_rows.update(rows if is_hidden else ())
                for number in rows:
                    sheet.cells.setdefault(number, {}).update(dict.fromkeys(range(column, column + count), text))
            if "number-columns-spanned" in own or "number-rows-spanned" in own:
                down = range(rows.start, rows.start + integer(own.get("number-rows-spanned"), 1))
                sheet.merged.append((down, range(column, column + integer(own.get("number-columns-spanned"), 1))))
            for part in cell:
                if local(part.tag) == "annotation":
                    sheet.add_comment(rows.start, column, self._text(part, PLAIN))
                elif local(part.tag) != "p":
                    self._add_drawing(sheet, part)
            column += count

    def _shown(self, cell: Element, own: dict[str, str]) -> str:
        if child(cell, "p") is None:
            value = next((own[name] for name in _VALUES if name in own), None)
            if value is None and "formula" in own:
                self._unread.add(FORMULAS)
            return f"{value or ''}".strip()
        text = self._text(cell, self._styles.look("table-cell", own.get("style-name", ""), PLAIN))
        # As for Excel, a date in digits is written year first.
        return _DATE_IN_DIGITS.sub(lambda _: own["date-value"][:10], text, count=1) if "date-value" in own else text

    def _add_drawing(self, sheet: Sheet, drawing: Element) -> None:
        for element in within(drawing, "p", "frame", *_NOT_TEXT):
            if local(element.tag) == "p":
                sheet.beside += self._line(element, PLAIN).blocks()
            elif local(element.tag) == "frame":
                self._add_drawing(sheet, element)
            else:
                self._package.left_out.add(_NOT_TEXT[local(element.tag)])
                break  # A picture of it may follow.

    def _text(self, parent: Element, look: Look) -> str:
        paragraphs = children(parent, "p")
        texts = (it.text or "" if look == PLAIN and not len(it) else self._line(it, look).text() for it in paragraphs)
        return "\n".join(texts).strip()

    def _line(self, element: Element, look: Look, line: Line | None = None) -> Line:
        line = line or Line(self._package)
        line.add(_CHARACTERS.get(local(element.tag)) or element.text or "", look)
        for inner in element:
            self._line(inner, self._styles.look("text", attribute(inner, "style-name"), look), line)
            line.add(inner.tail or "", look)
        return line


def _attributes(element: Element) -> dict[str, str]:
    return {local(name): value for name, value in element.items()}
