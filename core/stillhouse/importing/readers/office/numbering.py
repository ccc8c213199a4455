"""The numbers of a list, which a file does not hold: whoever shows it has to count."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from stillhouse.importing.readers.office.package import Package

LEVELS = 10
LONGEST_PATTERN = 100

_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_ALPHABETS = {it[0]: it for it in ("abcdefghijklmnopqrstuvwxyz", "абвгдежзиклмнопрстуфхцчшщыэюя")}
_CHINESE = ("", *"一二三四五六七八九")
_PLACE = re.compile(r"%(10|[1-9])")


class Level(NamedTuple):
    pattern: str = ""
    """Such as "%1.%2", for the counts of the first two levels."""
    digits: str = "1"
    """What a count of one looks like: such as "1", "01", "a" or "I". It may be nothing."""
    start: int = 1
    restarted_by: int = LEVELS
    """An item on any of the first so many levels, if it is above this one."""
    is_legal: bool = False
    """Whether it shows the counts of all levels in figures."""


BULLET = Level("-")


class Tally:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._counts: dict[int, int] = {}

    def restart(self, depth: int, start: int) -> None:
        self._counts[depth] = start - 1

    def marker(self, levels: Mapping[int, Level], depth: int) -> str:
        """Counts one more item."""
        blank = Level()
        level = levels.get(depth, blank)
        self._counts[depth] = self._counts.get(depth, level.start - 1) + 1
        for above in range(depth):
            self._counts.setdefault(above, levels.get(above, blank).start)
        for below in [it for it in self._counts if it > depth and levels.get(it, blank).restarted_by > depth]:
            del self._counts[below]

        def count(place: re.Match[str]) -> str:
            index = int(place[1]) - 1
            shown = levels.get(index, blank)
            is_figures = level.is_legal and shown.digits != "01"
            return written(self._counts.get(index, shown.start), "1" if is_figures else shown.digits)

        marker = _PLACE.sub(count, level.pattern[:LONGEST_PATTERN]).strip()
        self._package.spend(len(marker), "characters in tables and list numbers")
        return marker


def written(count: int, digits: str) -> str:
    """In figures, if it cannot be written in these digits."""
    if digits.lower() in _ALPHABETS and 0 < count < 800:
        alphabet = _ALPHABETS[digits.lower()]
        laps, index = divmod(count - 1, len(alphabet))
        return (alphabet[index].upper() if digits.isupper() else alphabet[index]) * (laps + 1)
    if digits == "一" and 0 < count < 100:
        tens, ones = divmod(count, 10)
        return (f"{_CHINESE[tens]}十".removeprefix("一") if tens else "") + _CHINESE[ones]
    if digits in ("i", "I") and 0 < count < 4000:
        roman = ""
        for letters, value in _ROMAN.items():
            times, count = divmod(count, value)
            roman += letters * times
        return roman.upper() if digits == "I" else roman
    return str(count).zfill(2 if digits == "01" else 1) if digits else ""
