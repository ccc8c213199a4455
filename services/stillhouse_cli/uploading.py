"""Sends one file to a server's `import`."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from pydantic import TypeAdapter

from stillhouse.importing import ImportReport, Input, item_adapter, items_in
from stillhouse.text import well_formed
from stillhouse_cli.connection import Connection, Query

PART_BYTES = 50_000_000


def upload(connection: Connection, item: Input, terms: Query, total: ImportReport) -> None:
    """Records go as they are. Any other format is read here, where the files beside it are, and goes in parts."""
    file = item.file

    def send(content: IO[bytes], **query: str | None) -> ImportReport:
        reply = connection.upload("imports", content, name=well_formed(file.name), **terms, **query)
        return TypeAdapter(ImportReport).validate_json(reply)

    if isinstance(item.how, str):
        with file.open() as content:
            total.add(
                send(content, format=item.how, key="" if file.is_packed else file.key, encoding=file.named_encoding),
                file.label,
            )
        return
    total.read_as(item.format)
    for part in _parts(item):
        report = send(part, format="items", key=file.key)
        report.files = 0
        report.formats = {}
        total.add(report, file.label)
    if file.older_encoding:
        total.encodings[file.label] = file.older_encoding


def _parts(item: Input) -> Iterator[IO[bytes]]:
    items = items_in(item)
    following = next(items, None)
    is_first = True
    while following or is_first:
        with TemporaryFile() as part:
            while following and part.tell() < PART_BYTES:
                part.write(item_adapter().dump_json(following) + b"\n")
                following = next(items, None)
            part.seek(0)
            yield part
        is_first = False
