"""Which reader takes a file. Only an import loads this module, and with it all the readers."""

import json
import re
from contextlib import suppress

from stillhouse.importing.fields import fold_names
from stillhouse.importing.files import File
from stillhouse.importing.lines import BLANK
from stillhouse.importing.readers import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    epub,
    html,
    ics,
    keep,
    logseq,
    mail,
    note,
    notion,
    obsidian,
    odt,
    open_webui,
    pdf,
    slack,
    slides,
    spreadsheet,
    table,
    telegram,
    vcf,
    whatsapp,
    word,
)
from stillhouse.importing.readers.items import Format, Reader, Records

START_OF_TEXT = 8000

READERS: list[Reader] = [obsidian.TEMPLATES] + [
    module.READER
    # The first that recognises a file reads it.
    for module in (
        *(claude_code, codex, chatgpt, claude_ai, open_webui, slack, telegram, whatsapp, keep),
        *(notion, logseq, obsidian, mail, ics, vcf, table, spreadsheet),
        *(pdf, word, odt, slides, epub, html, note),
    )
]

_RECORDS: dict[str, Records] = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "csv"}
_ENDINGS = {*_RECORDS, ".zip", *(ending for reader in READERS for ending in reader.endings)}
_NOT_PROSE = (
    *(".png", ".jpg", ".gif", ".svg", ".excalidraw", ".drawio", ".tldr", ".ps", ".eps", ".rtf", ".doc", ".ipynb"),
    *(".edn", ".css", ".map", ".lock", ".key", ".bak", ".tmp", ".swp"),
)
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x19]|\A\s*-----BEGIN |\APuTTY-User-Key|\A%PDF")


def is_readable(file: File) -> bool:
    """Any plain text is, unless it only draws something or is a key."""
    if file.ending in _ENDINGS:
        return True
    return file.ending not in _NOT_PROSE and not _NOT_TEXT.search(file.start[:START_OF_TEXT])


def reader_for(file: File, named: Format | Records | None) -> Reader | Records:
    if named == "note":
        return note.READER
    if named:
        return table.READER if named == "csv" and table.READER.recognises(file) else named
    reader = next((it for it in READERS if file.ending in it.endings and it.recognises(file)), None)
    if reader in (None, note.READER) and file.ending not in _RECORDS:
        return "jsonl" if _begins_with_a_record(file) else note.READER
    return reader or _RECORDS[file.ending]


def _begins_with_a_record(file: File) -> bool:
    """Records may have been saved as .txt, and a note may begin with a brace."""
    start = file.start.lstrip(BLANK).removeprefix("[").lstrip(BLANK)
    for text in (start, *start.splitlines()[1:3]) if start.startswith("{") else ():  # Its first line may be broken.
        with suppress(ValueError, RecursionError):
            first = json.JSONDecoder().raw_decode(text)[0]
            names = set(fold_names(first)) if isinstance(first, dict) else set()
            if names & {"text", "role", "messages", "pattern"} or names >= {"type", "data"}:
                return True
    return False
