"""The parts of an office file, read within limits."""

import json
import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from urllib.parse import unquote

from stillhouse.errors import BadInput
from stillhouse.importing.archives import DAMAGE, Unpacker
from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Document
from stillhouse.importing.readers.office.elements import Element, attribute
from stillhouse.text.blocks import Block

LIMITS = {
    "bytes of XML": 50_000_000,
    "XML tags and attributes": 3_000_000,  # Each takes up to 300 bytes of memory.
    "table cells": 1_000_000,
    "characters in tables and list numbers": 30_000_000,  # These repeat what the file holds only once.
}
LONGEST_NAME = 500
CHUNK_BYTES = 1_000_000


class LeftOut(StrEnum):
    PICTURES = "Pictures were not read. If they hold words, run them through OCR."
    CHARTS = "Charts were not read. Import their data as a table."
    OBJECTS = "Embedded files and objects were not read. Save each as a file of its own."
    HIDDEN = "Hidden text was not read. Unhide it to have it read."
    HIDDEN_SLIDES = "Hidden slides were not read. Unhide them to have them read."
    COMMENTS = "Comments on slides were not read. Copy them into the speaker's notes."
    SYMBOLS = "Some symbols of a picture font were not read. Type them in an ordinary font."
    FIELDS = "Some fields have no saved result, and were not read. Save the file as PDF."


class Damaged(Exception):
    """The file is not what its name says, or some of it is missing."""


class Package:
    def __init__(self, file: File, resources: ExitStack) -> None:
        self.left_out: set[LeftOut] = set()
        self._file = file
        self._left = dict(LIMITS)
        try:
            members = Unpacker(resources, file.size).open(file).files
        except BadInput as error:
            if error.__cause__:
                raise Damaged from error
            raise ValueError(str(error).removeprefix(f"{file.label} ")) from error
        self._parts = {str(place).lower(): member for place, member in members.items()}
        self._links: dict[str, dict[str, str]] = {}

    def spend(self, amount: int, unit: str) -> None:
        self._left[unit] -= amount
        if self._left[unit] < 0:
            raise ValueError(f"has over {LIMITS[unit]:,} {unit}; split it")

    def has(self, path: str) -> bool:
        return path.lower() in self._parts

    def part(self, path: str) -> Element:
        """One that is not there is empty."""
        from lxml import etree

        if not self.has(path):
            return etree.Element("missing")
        member = self._parts[path.lower()]
        self.spend(member.size, "bytes of XML")
        try:
            with member.open() as raw:
                xml = raw.read(member.size)  # Without a size, all is unpacked before the stated size is looked at.
            self.spend(xml.count(b"<") + xml.count(b"="), "XML tags and attributes")
            parser = etree.XMLPullParser(
                events=("start-ns",),
                encoding=json.detect_encoding(xml).removesuffix("-sig"),  # Others could hide tags from the count.
                resolve_entities=False,
                collect_ids=False,  # LibreOffice writes some that are not valid.
                remove_comments=True,
                remove_pis=True,
            )
            for start in range(0, len(xml), CHUNK_BYTES):
                parser.feed(xml[start : start + CHUNK_BYTES])
            root: Element = parser.close()
        except (*DAMAGE, etree.LxmlError, LookupError) as error:  # Also for nesting over 256 deep.
            raise Damaged from error
        if any(len(address) > LONGEST_NAME for _, (_, address) in parser.read_events()):  # Each tag would repeat it.
            raise Damaged
        declared = root.getroottree().docinfo.internalDTD
        if declared is not None and (declared.entities() or next(root.iter(etree.Entity), None) is not None):
            raise Damaged
        return root

    def linked(self, source: str, link: str) -> str:
        """The path that a part links to, by the link's id or by its kind. It is empty if there is none."""
        if source not in self._links:
            folder, name = posixpath.split(source)
            links = self._links[source] = {}
            for it in self.part(posixpath.join(folder, "_rels", f"{name}.rels")):
                target = posixpath.join("/", folder, unquote(attribute(it, "Target")[:LONGEST_NAME]))
                path = posixpath.normpath(target).lstrip("/")
                links[attribute(it, "Id")] = path
                links.setdefault(posixpath.basename(attribute(it, "Type")), path)
        return self._links[source].get(link, "")

    def document(self, blocks: list[Block], format_: str, title: str = "") -> Document:
        left_out = [it.value for it in LeftOut if it in self.left_out]
        return Document(name=self._file.name, blocks=blocks, title=title, left_out=left_out, format=format_)


@contextmanager
def opened(file: File, kind: str) -> Iterator[Package]:
    """Raises ValueError."""
    try:
        with ExitStack() as resources:
            yield Package(file, resources)
    except (Damaged, RecursionError) as error:
        raise ValueError(f"cannot be read as {kind}; save it again as {file.ending}, without a password") from error
