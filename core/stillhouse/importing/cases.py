"""Reads the file that `teach` takes: CSV, JSON Lines or JSON, with a question and an answer in each record."""

from collections.abc import Iterator
from pathlib import Path

from stillhouse.errors import BadInput
from stillhouse.importing.fields import fold_names
from stillhouse.importing.files import on_disk
from stillhouse.importing.json_files import read_values
from stillhouse.importing.lines import BLANK, Unreadable, Value
from stillhouse.importing.listings import Listing
from stillhouse.text.inputs import clean_input

MAX_BYTES = 20_000_000
MAX_CASES = 10_000


def read_cases(path: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """The questions with their answers, and what is wrong with the other lines."""
    if not path.is_file():
        raise BadInput(f"{path} is not a file. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is larger than {MAX_BYTES:,} bytes. Split it.")
    pairs = []
    problems = []
    for count, record in enumerate(_records(path), 1):
        if count > MAX_CASES:
            raise BadInput(f"{path} has more than {MAX_CASES:,} records. Split it.")
        try:
            pairs.append(_pair(record))
        except BadInput as error:
            problems.append(f"{path.name}:{record.line}: {error}")
    if not (pairs or problems):
        raise BadInput(f"{path} holds no case. Give it a question and an answer on each line.")
    return pairs, problems


def _records(path: Path) -> Iterator[Value | Unreadable]:
    file = on_disk(path)
    if file.start.lstrip(BLANK).startswith(("{", "[")):
        return read_values(file, is_document=file.ending == ".json")
    listing = Listing.of(file)
    if "question" not in listing.titles:
        return iter([Unreadable(1, "no header names the columns; call one of them question, and another answer")])
    return listing.records()


def _pair(record: Value | Unreadable) -> tuple[str, str]:
    if isinstance(record, Unreadable):
        raise BadInput(record.reason)
    fields = fold_names(record.value) if isinstance(record.value, dict) else {}
    return _text(fields.get("question", fields.get("text")), "question"), _text(fields.get("answer"), "answer")


def _text(value: object, name: str) -> str:
    text = clean_input(str(value), name) if isinstance(value, str | int | float) else ""
    if not text:
        raise BadInput(f'it has no "{name}"; give each record a question and an answer, as text')
    return text
