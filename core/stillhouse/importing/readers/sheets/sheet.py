"""A sheet's cells by their places, of which nearly all are empty."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field

from stillhouse.importing.headers import Row
from stillhouse.importing.layout import blocks_in
from stillhouse.importing.readers.office.package import Package
from stillhouse.text.blocks import Block, Heading, Paragraph

HIDDEN_SHEETS = "Hidden sheets were not read. Unhide them to have them read."
HIDDEN_CELLS = "Hidden or filtered rows and columns were not read. Show them to have them read."
FORMULAS = "Some formulas have no saved result, and were not read. Open the file in a spreadsheet program, and save it."


@dataclass
class Sheet:
    package: Package
    name: str
    unread: set[str]
    """The whole file's."""
    cells: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and then column, from 0. None is empty."""
    merged: list[tuple[range, range]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    beside: list[Block] = field(default_factory=list)
    """Comments and text boxes."""

    def add_comment(self, row: int, column: int, text: str) -> None:
        """It names its cell by the words that stand first in its row, since the table keeps no addresses."""
        cells = self.cells.get(row, {})
        if row in self.hidden_rows or column in self.hidden_columns:
            self.unread.add(HIDDEN_CELLS)
            return
        first = next((at for at in cells if at not in self.hidden_columns), column)
        about = ", ".join(cells[at][:100] for at in sorted({first, column}) if at in cells)
        self.beside.append(Paragraph(f"Comment on {about or 'an empty cell'}: {text.strip()}"))

    def blocks(self) -> list[Block]:
        blocks = [*blocks_in(self._rows()), *self.beside]
        return [Heading(1, self.name), *blocks] if blocks else []

    def _rows(self) -> list[Row]:
        """Any stretch of empty rows or columns shrinks to one."""
        rows = sorted(self.cells)
        columns = sorted(set().union(*self.cells.values()))
        if not (self.hidden_rows.isdisjoint(rows) and self.hidden_columns.isdisjoint(columns)):
            self.unread.add(HIDDEN_CELLS)
        self._spread(rows, columns)
        row_at = _places(rows, self.hidden_rows, (down for down, _ in self.merged))
        column_at = _places(columns, self.hidden_columns, (across for _, across in self.merged))
        grid: list[Row] = [[] for _ in range(max(row_at.values(), default=-1) + 1)]
        for number, at in row_at.items():
            shown = {column_at[column]: text for column, text in self.cells[number].items() if column in column_at}
            width = max(shown, default=-1) + 1
            self.package.spend(width, "table cells")
            grid[at] = [shown.get(column, "") for column in range(width)]
            self.package.spend(sum(map(len, grid[at])), "characters in tables and list numbers")
        return grid

    def _spread(self, rows: list[int], columns: list[int]) -> None:
        """Only over rows and columns that are in use, since a merged cell may be as large as the sheet."""
        for down, across in sorted(self.merged, key=lambda spans: spans[0].start):
            text = self.cells.get(down.start, {}).get(across.start)
            if not text:
                continue
            covered = _among(rows, down)
            is_a_title = len(covered) == 1 and len(self.cells[down.start]) == 1
            if not is_a_title:
                spread = dict.fromkeys(_among(columns, across), text)
                self.package.spend(len(covered) * max(1, len(spread)), "table cells")
                for row in covered:
                    self.cells[row] |= spread


def _among(numbers: list[int], span: range) -> list[int]:
    return numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]


def _places(used: list[int], hidden: set[int], merged: Iterable[range]) -> dict[int, int]:
    no_gap = {*used, *hidden, *(span.stop - 1 for span in merged)}
    places: dict[int, int] = {}
    place = -1
    for number in (number for number in used if number not in hidden):
        place += 2 if places and number - 1 not in no_gap else 1
        places[number] = place
    return places
