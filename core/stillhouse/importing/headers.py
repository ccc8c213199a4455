"""Which of a table's first rows name its columns. Few formats say, so it is judged as a person would."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import Literal

MOST_HEADER_ROWS = 4
ROWS_JUDGED = 12

Row = list[str]
"""A cell that spans several places stands in each."""
Kind = Literal["empty", "words", "year", "date", "figure"]

_KINDS: dict[Kind, re.Pattern[str]] = {
    "empty": re.compile(r"(?i)[-–—?\s]*|n/?a|null|nan"),
    "year": re.compile(r"(19|20)\d\d([-–/]\d\d)?"),
    "date": re.compile(r"\d+[-/.]\d+[-/.]\d+([ T]\d.*)?|\d\d?[ -][^\W\d]{3,9}[ -]\d+|[^\W\d]{3,9} \d\d?, \d{4}"),
    "figure": re.compile(r"\W*\d[\d\W]*([eE][-+]?\d+)?"),
}


def kind_of(cell: str) -> Kind:
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell[:50])), "words")


def could_be_names(row: Row) -> bool:
    return not any(kind_of(cell) in ("date", "figure") for cell in row)


def stands_over(row: Row, other: Row) -> bool:
    """Whether it has only names, and one of them where the other row has a value."""
    pairs = ((kind_of(cell), kind_of(value)) for cell, value in zip(row, other, strict=False))
    return could_be_names(row) and any(
        name != "empty" and value not in ("empty", "words", name) for name, value in pairs
    )


def header_depth(rows: Sequence[Row]) -> int:
    """It is 0 if the first row is like those below it."""
    first, *below = rows[:ROWS_JUDGED]
    is_a_form = len(first) == 2 and first[0].endswith(":") and not first[1].endswith(":")
    if is_a_form:
        return 0
    depth = 1
    while depth < min(len(below), MOST_HEADER_ROWS) and goes_on(rows[depth - 1 : ROWS_JUDGED]):
        depth += 1
    if depth > 1 or could_be_names(first):
        return depth
    columns = zip_longest(first, *below, fillvalue="")
    is_unlike = any(kind_of(name) not in map(kind_of, values) and any(values) for name, *values in columns if name)
    return int(is_unlike or not first[0])


def goes_on(rows: Sequence[Row]) -> bool:
    """Whether a header goes on in the second row, which divides a name among its columns or adds a unit."""
    above, row, *rest = rows
    below = next((it for it in rest if it[0] or not could_be_names(it)), rest[0])
    pairs = list(zip_longest(above, row, fillvalue=""))
    continued = {at for at in range(1, len(above)) if above[at] and above[at] == above[at - 1]}
    is_divided = any(pairs[at][1] != pairs[at - 1][1] for at in continued)
    fills_a_gap = any(cell and not name for name, cell in pairs)
    undivided = [pair for at, pair in enumerate(pairs) if pair[0] and not {at, at + 1} & continued]
    if is_divided and all(cell in ("", name) for name, cell in undivided):
        return could_be_names(row) or (bool(undivided) and row[0] in ("", above[0]) and row[0] != below[0])
    return (is_divided or fills_a_gap or not row[0]) and stands_over(row, below)


def column_names(header: Sequence[Row]) -> Row:
    """Such as "2025 / Plan". Where spans are lost, as in CSV, a name also holds for the gaps to its right."""
    rows = [list(row) for row in header]
    for above, row in pairwise(rows):
        above += [""] * (len(row) - len(above))
        is_spread = any(name and name == other for name, other in pairwise(above))
        for at in range(1, len(row)):
            if row[at] and row[at - 1] and not above[at] and not is_spread:
                above[at] = above[at - 1]
    return [" / ".join(filter(None, dict.fromkeys(parts))) for parts in zip_longest(*rows, fillvalue="")]
