"""The form that calendars and address books share: lines of NAME;PARAMETER=a:value, between BEGIN and END."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from stillhouse.importing.files import File
from stillhouse.text.clean import visible

MAX_BYTES = 100_000_000

_ESCAPE = re.compile(r"\\([\\,;:nN])")
_FIELD = re.compile(r"((?:\\.|[^;])*+);")


class Line(NamedTuple):
    name: str
    value: str
    """Still escaped."""
    parameters: dict[str, list[str]]
    group: str

    @property
    def text(self) -> str:
        return _unescaped(self.value)

    @property
    def fields(self) -> list[str]:
        """Of a name or an address."""
        return [_unescaped(it) for it in _FIELD.findall(self.value.rstrip("\\") + ";")]

    def parameter(self, name: str) -> str:
        return visible(",".join(self.parameters.get(name, [])))


@dataclass
class Entry:
    kind: str
    lines: list[Line] = field(default_factory=list)

    def first(self, name: str) -> Line | None:
        return next((line for line in self.lines if line.name == name), None)

    def text(self, name: str) -> str:
        line = self.first(name)
        return line.text if line else ""


def entries_in(file: File, kind: str) -> tuple[list[Entry], list[str]]:
    """In the order in which they begin, and what was left out. One bad line costs no other. Raises ValueError."""
    from vobject.base import ParseError, getLogicalLines, textLineToContentLine

    if file.size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES:,} bytes. Split it.")
    entries: list[Entry] = []
    begun = [Entry("")]
    damaged = 0
    with file.open_text() as lines:
        for text, _ in getLogicalLines(lines):
            try:
                # Some programs fold a line in the middle of a letter.
                line = textLineToContentLine(text.encode(errors="surrogateescape").decode())
            except (ParseError, LookupError, ValueError):
                damaged += bool(text.strip())
                continue
            if line.name == "BEGIN":
                begun.append(Entry(line.value.strip().upper()))
                entries.append(begun[-1])
            elif line.name == "END":
                del begun[max(len(begun) - 1, 1) :]
            else:
                parameters = line.params | {"TYPE": line.params.get("TYPE", []) + line.singletonparams}
                begun[-1].lines.append(Line(line.name, line.value, parameters, line.group or ""))
    if not entries:
        raise ValueError(f"is not {kind}; export it again")
    damaged += len(begun[0].lines)
    return entries, [f"{damaged:,} of its lines could not be read. Export it again."] if damaged else []


def day_in_words(day: date) -> str:
    """In both of the ways that it may be searched for."""
    return f"{day:%A} {day.day} {day:%B} {day.year} ({day.year:04}-{day:%m-%d})"


def _unescaped(text: str) -> str:
    return visible(_ESCAPE.sub(lambda it: "\n" if it[1] in "nN" else it[1], text)).strip()
