"""A table's cells as values that can be compared and added: figures, days and times, however they are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Literal

from stillhouse.text import english
from stillhouse.text.clean import one_line, plain
from stillhouse.text.english import any_of, pattern
from stillhouse.text.words import stems

Kind = Literal["text", "figure", "day", "time"]
LONGEST_VALUE = 80
YEARS = frozenset(range(1500, 2100))
LEAST_SHARE_OF_VALUES = 0.6

_RANKS = stems(" ".join(english.RANKS))
_SHORT_MONTHS = [month[:3] for month in english.MONTHS]
_MONTH = rf"\b(?P<month>{'|'.join([*english.MONTHS, 'sept', *_SHORT_MONTHS])})\b\.?"
_NTH = r"(?:st|nd|rd|th)?"
DAY = pattern(
    rf"(?:\b(?P<before>\d\d?){_NTH}\.?[ -](?:of )?)?{_MONTH}(?: (?P<after>\d\d?){_NTH}\b)?"
    rf"(?:,?[ -](?P<year>\d{{4}})\b)?"
    r"|\b(?P<iso>\d{4}-\d\d-\d\d)|\b(?P<digits>\d\d?[./]\d\d?[./]\d{4})\b"
)
TIME = re.compile(r"\d+(?::\d\d)+(?:\.\d+)?")
FIGURE = pattern(
    r"(?P<sign>(?<![\w)])[-−(])?[$€£¥]?(?P<digits>\d{1,3}(?: \d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*|(?<!\w)\.\d+)"
    rf"(?: ?(?P<times>{'|'.join(english.MAGNITUDES)})\b)?"
)
_FEET = re.compile(r"""(\d) ?(?:'|′|ft) ?(\d\d?) ?(?:"|″|in|$)""")
_A_SUM = pattern(rf"\A\W*{any_of(english.TOTALS)}\W*(?:\(.*\))?\Z")


def number_in(text: str, *, has_decimal_comma: bool = False) -> Fraction | None:
    """The first. An accountant's brackets make it negative."""
    found = FIGURE.search(text)
    if not found:
        return None
    digits = re.sub("[ '’]", "", found["digits"])
    is_a_comma = has_decimal_comma or re.search(r",(?:\d\d?|\d{4,})\Z|\A0,", digits) or digits.count(".") > 1
    digits = digits.replace(".", "").replace(",", ".") if is_a_comma else digits.replace(",", "")
    if digits.count(".") > 1 or len(digits) > 30:
        return None
    is_negative = found["sign"] and (found["sign"] != "(" or text.strip() == f"{found[0]})")
    return Fraction(digits) * english.MAGNITUDES.get((found["times"] or "").lower(), 1) * (-1 if is_negative else 1)


def day_in(text: str, *, is_month_first: bool = False) -> Fraction | None:
    """As the number YYYYMMDD, with zeros for what it does not say."""
    found = DAY.search(text)
    if not found:
        return None
    if found["iso"]:
        return Fraction(found["iso"].replace("-", ""))
    if found["digits"]:
        day, month, year = map(int, re.findall(r"\d+", found["digits"]))
        day, month = (month, day) if is_month_first else (day, month)
    else:
        month = _SHORT_MONTHS.index(found["month"][:3].lower()) + 1
        day, year = int(found["before"] or found["after"] or 0), int(found["year"] or 0)
    return Fraction(year * 10_000 + month * 100 + day)


def time_in(text: str) -> Fraction | None:
    """In its last unit."""
    found = TIME.search(text)
    parts = reversed(found[0].split(":")) if found else ()
    return sum((Fraction(part) * 60**place for place, part in enumerate(parts)), Fraction()) if found else None


def written(value: Fraction, kind: Kind = "figure") -> str:
    if kind == "time":
        return f"{value // 60}:{float(value % 60):05.2f}".removesuffix(".00")
    places = 2 if abs(value) >= 1 and (value * 10**6).denominator > 1 else 6
    whole, part = divmod(abs(round(value * 10**places)), 10**places)
    return f"{'-' * (value < 0)}{whole:,}.{part:0{places}}".rstrip("0").removesuffix(".")


@dataclass(eq=False)
class Column:
    name: str
    cells: list[str]

    @cached_property
    def kind(self) -> Kind:
        filled = [cell for cell in self.cells if any(map(str.isalnum, cell)) and cell.lower() not in english.NO_VALUE]
        tests: dict[Kind, re.Pattern[str]] = {"day": DAY, "time": TIME, "figure": FIGURE}
        for kind, form in tests.items():
            # Some letters may come first, as in "EUR 40".
            having = sum(it.start() <= 4 for it in filter(None, (form.search(cell[:LONGEST_VALUE]) for cell in filled)))
            if filled and having >= len(filled) * LEAST_SHARE_OF_VALUES:
                return kind
        return "text"

    @cached_property
    def terms(self) -> frozenset[str]:
        """Of its name, without a footnote's number."""
        return stems(re.sub(r"(?<=[A-Za-z]{2})\d\b", "", self.name))

    @property
    def is_a_rank(self) -> bool:
        return bool(self.terms & _RANKS)

    @cached_property
    def is_of_time(self) -> bool:
        known = [value for value in self.values if value is not None] if self.kind == "figure" else []
        return self.kind == "day" or (bool(known) and all(value in YEARS for value in known))

    @cached_property
    def is_a_label(self) -> bool:
        """Its figures name or number the rows, so their sum means nothing."""
        is_a_numbering = len(self.values) > 2 and all(b and a == b - 1 for a, b in pairwise(self.values))
        return self.is_a_rank or self.is_of_time or is_a_numbering

    @cached_property
    def values(self) -> list[Fraction | None]:
        """How a figure or a day is written is judged from the whole column."""
        cells = [cell[:LONGEST_VALUE] for cell in self.cells]
        whole = "\n".join(cells)
        if self.kind == "day":
            is_month_first = bool(re.search(r"\b\d\d?/(?:1[3-9]|[23]\d)/\d{4}", whole))
            years = (number_in(cell) for cell in cells)
            days = (day_in(cell, is_month_first=is_month_first) for cell in cells)
            return [day or (year * 10_000 if year else None) for day, year in zip(days, years, strict=True)]
        if self.kind == "time":
            return list(map(time_in, cells))
        has_comma = bool(re.search(r"^\D*[\d. ]+,\d\d?\b", whole, re.MULTILINE)) and not re.search(r"\.\d\d?\b", whole)
        feet = [_FEET.match(cell) for cell in cells]
        return [
            Fraction(int(tall[1]) * 12 + int(tall[2])) if tall else number_in(cell, has_decimal_comma=has_comma)
            for cell, tall in zip(cells, feet, strict=True)
        ]


def _is_a_heading(row: Sequence[str]) -> bool:
    """One cell that spans the row."""
    return len(row) > 3 and len(set(row[1:])) == 1 and sum(map(str.isalpha, row[1])) > 2 and row[1].lower() != "yes"


@dataclass
class Grid:
    columns: list[Column]
    places: list[int]
    """Where each row stands in the table as it came."""

    @classmethod
    def of(cls, header: Sequence[str], rows: Sequence[Sequence[str]]) -> "Grid":
        """Without its own totals and repeated headers, which would be counted twice."""
        places = [at for at, row in enumerate(rows) if row != header and not any(map(_A_SUM.match, row[:2]))]
        places = [at for at in places if not _is_a_heading(rows[at])]
        columns: list[Column] = []
        for number, title in enumerate(header):
            name = one_line(title)[:LONGEST_VALUE] or f"Column {number + 1}"
            name = f"{name} ({number + 1})" if any(column.name == name for column in columns) else name
            columns.append(Column(name, [plain(rows[at][number]) if number < len(rows[at]) else "" for at in places]))
        return cls(columns, places)

    @cached_property
    def is_newest_first(self) -> bool:
        days = [value for column in self.columns if column.is_of_time for value in column.values if value]
        days = days if sum(column.is_of_time for column in self.columns) == 1 else []
        return len(set(days)) > 2 and days == sorted(days, reverse=True)
