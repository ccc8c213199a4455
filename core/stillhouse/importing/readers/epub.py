"""A book, whose chapters are web pages in a zip archive."""

import posixpath
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote

from stillhouse.errors import BadInput
from stillhouse.importing.archives import Unpacker
from stillhouse.importing.files import File, Listed
from stillhouse.importing.readers.html import document_of
from stillhouse.importing.readers.items import Document, Item, Reader
from stillhouse.text.clean import one_line

if TYPE_CHECKING:
    from lxml.etree import _Element

MAX_TEXT_BYTES = 50_000_000
MAX_LISTING_BYTES = 5_000_000
_DAMAGED = "cannot be read as an EPUB book; download it again"


def _read(file: File) -> Iterator[Item]:
    with ExitStack() as resources:
        try:
            book = Unpacker(resources, file.size).open(file)
        except BadInput as error:
            raise ValueError(str(error).removeprefix(f"{file.label} ")) from error
        yield _document(book, file.name)


def _document(book: Listed, name: str) -> Document:
    root = _xml(book, "META-INF/container.xml").find(".//{*}rootfile")
    path = "" if root is None else root.get("full-path", "")
    package = _xml(book, path)
    places = {it.get("id"): _place(path, it.get("href", "")) for it in package.iterfind(".//{*}item")}
    spine = dict.fromkeys(places.get(it.get("idref"), PurePosixPath()) for it in package.iterfind(".//{*}itemref"))
    # A book without DRM may still have its fonts encrypted.
    locked = _xml(book, "META-INF/encryption.xml").iterfind(".//{*}CipherReference")
    if any(_place("", it.get("URI", "")) in spine for it in locked):
        raise ValueError("is locked by DRM, so only its seller's program can read it; get a copy without DRM")
    files = [file for file in map(book.file, spine) if file and file.ending not in (".jpg", ".jpeg", ".png", ".gif")]
    if not files:
        raise ValueError(_DAMAGED)
    if sum(file.size for file in files) > MAX_TEXT_BYTES:
        raise ValueError(f"has over {MAX_TEXT_BYTES:,} bytes of text; split it")
    chapters = [document_of(file, is_xml=True) for file in files]
    left_out = list(dict.fromkeys(sentence for chapter in chapters for sentence in chapter.left_out))
    if len(files) < len(spine):
        left_out.append(f"{len(spine) - len(files):,} of its chapters are missing or are pictures, and were not read.")
    blocks = [block for chapter in chapters for block in chapter.blocks]
    title = one_line(package.findtext(".//{*}title") or "")
    return Document(name=name, blocks=blocks, title=title, left_out=left_out, format="epub")


def _place(source: str, link: str) -> PurePosixPath:
    path = posixpath.join("/", posixpath.dirname(source), unquote(link.partition("#")[0]))
    return PurePosixPath(posixpath.normpath(path).lstrip("/"))


def _xml(book: Listed, path: str) -> "_Element":
    """One that is not there is empty."""
    from lxml import etree

    file = book.file(PurePosixPath(path))
    if file is None:
        return etree.Element("missing")
    with file.open() as raw:
        try:
            root = etree.fromstring(raw.read(MAX_LISTING_BYTES), etree.XMLParser(resolve_entities=False))
        except etree.LxmlError as error:
            raise ValueError(_DAMAGED) from error
    return root


READER = Reader("EPUB", (".epub",), lambda _: True, _read)
