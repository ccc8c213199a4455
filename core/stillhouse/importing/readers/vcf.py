"""An address book, with a heading for each person."""

import re
from collections.abc import Iterator
from datetime import date

from stillhouse.importing.files import File
from stillhouse.importing.readers.content_lines import Entry, Line, day_in_words, entries_in
from stillhouse.importing.readers.items import Document, Item, Reader
from stillhouse.text.blocks import Block, Heading, Paragraph
from stillhouse.text.clean import one_line

_LABELS = {
    "N": "Name",
    "TEL": "Phone",
    "ADR": "Address",
    "LABEL": "Address",
    "ORG": "Organization",
    "BDAY": "Birthday",
    "URL": "Link",
    "IMPP": "Chat",
    "TZ": "Time zone",
    "ABDATE": "Date",
    "ABRELATEDNAMES": "Related",
}
_FOR_PROGRAMS = re.compile(
    r"VERSION|PRODID|REV|UID|CLASS|CLIENTPIDMAP|X-(?:AB(?:LABEL|UID|ADR|SHOWAS)|IMAGE.*|MS-OL-.*)"
)
_SAYS_NOTHING = {"", "internet", "voice", "pref", "8bit"}
_DATE = re.compile(r"(\d{4}|--)-?(\d\d)-?(\d\d)(?:T.*)?")
_NO_YEAR = "1604"  # As Apple writes it. It is a leap year.


def _read(file: File) -> Iterator[Item]:
    entries, left_out = entries_in(file, "an address book")
    if any(_is_data(line) for entry in entries for line in entry.lines):
        left_out.append("Its photos, sounds and keys were not read.")
    blocks = [block for entry in entries for block in _blocks(entry)]
    yield Document(name=file.name, blocks=blocks, left_out=left_out, format="vcf")


def _blocks(card: Entry) -> Iterator[Block]:
    shown = [line for line in card.lines if not (_is_data(line) or _FOR_PROGRAMS.fullmatch(line.name))]
    names = (_value(line) for name in ("FN", "N", "ORG", "EMAIL", "TEL") for line in shown if line.name == name)
    name = one_line(next(filter(None, names), "No name"))
    yield Heading(1, name)
    own_labels = {line.group: line.text.strip("_$!<>") for line in card.lines if line.name == "X-ABLABEL"}
    values = ((line, _value(line)) for line in shown)
    facts = [
        f"{_label(line, own_labels)}: {value}"
        for line, value in values
        if value and not (line.name in ("FN", "N") and value == name)
    ]
    if facts:
        yield Paragraph("\n".join(facts))


def _is_data(line: Line) -> bool:
    is_encoded = {line.parameter("ENCODING").upper(), *line.parameters["TYPE"]} & {"B", "BASE64"}
    return line.name in ("PHOTO", "LOGO", "SOUND", "KEY") or bool(is_encoded) or line.value.startswith("data:")


def _label(line: Line, own_labels: dict[str, str]) -> str:
    name = line.name.removeprefix("X-")
    kinds = [*line.parameter("TYPE").split(","), own_labels.get(line.group, "") if line.group else ""]
    said = ", ".join(dict.fromkeys(it.lower() for it in kinds if it.lower() not in _SAYS_NOTHING))
    return _LABELS.get(name, name.capitalize()) + (f" ({said})" if said else "")


def _value(line: Line) -> str:
    match line.name:
        case "N":
            family, given, middle, before, after, *rest = [*line.fields, "", "", "", ""]
            return one_line(" ".join([before, given, middle, family, after, *rest]))
        case "ADR" | "ORG":
            return ", ".join(filter(None, line.fields)) or line.parameter("LABEL")
        case "BDAY" | "ANNIVERSARY" | "X-ANNIVERSARY" | "X-ABDATE":
            return _day(line.text)
    return line.text.removeprefix("tel:")


def _day(written: str) -> str:
    found = _DATE.fullmatch(written)
    if found is None:
        return written
    year = found[1].replace("--", _NO_YEAR)
    try:
        day = date(int(year), int(found[2]), int(found[3]))
    except ValueError:
        return written
    return f"{day.day} {day:%B}" if year == _NO_YEAR else day_in_words(day)


READER = Reader("address book", (".vcf",), lambda _: True, _read)
