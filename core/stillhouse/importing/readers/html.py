"""A web page, as a browser shows it before any script has run. Nothing that it links to is fetched."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import Document, Item, Reader, Skipped
from stillhouse.importing.readers.web.walk import Walk
from stillhouse.text.blocks import Block
from stillhouse.text.clean import one_line, well_formed

MAX_BYTES = 20_000_000
MAX_ELEMENTS = 1_000_000
MAX_PARSING_STEPS = 1_000_000_000
BYTES_OF_AN_ELEMENT = 300

_EMPTY = "area|base|br|col|embed|frame|hr|img|input|link|meta|param|source|track|wbr"
_NEED_NO_END = {*_EMPTY.split("|"), *"a dd dt li option p rp rt tbody td tfoot th thead tr".split()}  # noqa: SIM905
_CARRIED_OVER = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}
_TAG = re.compile(r"<(?:!--.*?(?:-->|\Z)|script\b.*?(?:</script|\Z)|(/?)([a-z][^\s/<>]*)([^<>]*))", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(?:"[^"]*"?|'[^']*'?|[^\s/])+""")
_CLOSES_ITSELF = re.compile(rf"<(?!(?:{_EMPTY})\b)([a-z][\w:-]*+)([^<>]*)/>")
_CHARSET = re.compile(r"<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=\s*[\"']?([\w-]+)", re.IGNORECASE)
_NOT_READ = {
    "img:not([alt]), svg, canvas, video, audio": "Its pictures and recordings were not read, only their descriptions.",
    "iframe, frame, object, embed": "What it shows from other files, in frames, was not read. Import those too.",
}


def blocks_in(page: str, without: str = "", *, instead: str = "") -> list[Block]:
    """`without` is a CSS selector of more to leave out, and `instead` stands in its places. Raises ValueError."""
    return _document_in(page, without, instead).blocks


def _document_in(page: str, without: str = "", instead: str = "", name: str = "") -> Document:
    from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

    _require_affordable(page)
    try:
        tree = LexborHTMLParser(well_formed(page), options=LexborDocumentOptions.WO_EVENTS, scripting=True)
        walk = Walk(tree, without, instead)
        blocks = walk.blocks()
    except (SelectolaxError, MemoryError) as error:
        raise ValueError("is too much for the memory that there is; split it, or save it as text") from error
    left_out = [sentence for selector, sentence in _NOT_READ.items() if tree.css_first(selector)]
    if walk.has_hidden_text:
        left_out.append("Some of its text is hidden, and was not read.")
    if not blocks and tree.css_first("script"):
        left_out.append("It shows nothing until its scripts have run. Open it in a browser, and print it as a PDF.")
    title = tree.css_first("title:not(svg title)")
    return Document(
        name=name, blocks=blocks, title=one_line(title.text()) if title else "", left_out=left_out, format="html"
    )


def document_of(file: File, *, is_xml: bool = False) -> Document:
    """Raises ValueError."""
    if file.size > MAX_BYTES:
        raise ValueError(f"is larger than {MAX_BYTES:,} bytes. Shorten it.")
    with file.open() as raw:
        page = _decoded(raw.read(file.size), file).removeprefix("\ufeff")
    # To HTML, <title/> only begins a title, which then swallows the page.
    document = _document_in(_CLOSES_ITSELF.sub(r"<\1\2></\1>", page) if is_xml else page, name=file.name)
    if "\ufffd" in page:
        document.left_out.append("Some of its letters are damaged. Save it as UTF-8, or give --encoding.")
    return document


def _decoded(content: bytes, file: File) -> str:
    """A page that was saved again as Unicode often still declares its old encoding."""
    import webencodings

    label = _CHARSET.search(file.start)
    declared = webencodings.lookup(label[1]) if label and not file.named_encoding else None
    if declared is None or declared.name.startswith("utf"):
        return content.decode(file.encoding, "replace")
    if not content.isascii():
        with suppress(UnicodeError):
            return content.decode()
    return str(webencodings.decode(content, declared)[0])


def _require_affordable(page: str) -> None:
    """The parser has no limits of its own.

    At each tag it looks through all that is open, and at each attribute through the tag's others. It also copies
    formatting that was never closed into each later paragraph.
    """
    unclosed: Counter[str] = Counter()
    carried: list[tuple[str, str]] = []
    elements = depth = steps = 0
    for tag in _TAG.finditer(page.lower()):
        is_an_end, name, attributes = tag.groups("")
        steps += depth + (len(_ATTRIBUTE.findall(attributes)) ** 2 if len(attributes) > 1000 else 0)
        if steps > MAX_PARSING_STEPS:
            raise ValueError("its elements are nested too deeply, or have too many attributes; save it as text")
        if not is_an_end:
            elements += 1 + (sum(1 + len(it) // BYTES_OF_AN_ELEMENT for _, it in carried) if carried else 0)
            if elements > MAX_ELEMENTS:
                raise ValueError(f"has over {MAX_ELEMENTS:,} elements; split it, or save it as text")
            if name in ("td", "th"):
                carried.clear()
            elif name in _CARRIED_OVER and carried.count((name, attributes)) < 3:  # As the standard has it.
                carried.append((name, attributes))
            if name and name not in _NEED_NO_END and not (attributes.endswith("/") and unclosed["svg"]):
                unclosed[name] += 1
                depth += 1
        elif unclosed[name]:
            unclosed[name] -= 1
            depth -= 1
            if name in _CARRIED_OVER:
                with suppress(StopIteration):
                    carried.remove(next(it for it in reversed(carried) if it[0] == name))


def _read(file: File) -> Iterator[Item]:
    if file.place.name == "archive_browser.html":  # Google Takeout's table of contents.
        yield Skipped(reason="part of an export, with nobody's words")
    elif 'class="from_name"' in file.start:
        raise ValueError("is a Telegram chat, whose authors this form hides; export it as JSON")
    else:
        yield document_of(file, is_xml=file.ending == ".xhtml")


READER = Reader("HTML", (".html", ".htm", ".xhtml"), lambda _: True, _read)
