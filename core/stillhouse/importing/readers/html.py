"""A web page as Markdown, so that its excerpts keep their headings and their tables' headers."""

import re
from collections.abc import Iterator

from stillhouse.importing.files import File
from stillhouse.importing.readers.items import (
    Document,
    Item,
    Reader,
    Skipped,
)

MAX_BYTES = 10_000_000


def as_markdown(page: str, without: str = "") -> str:
    """`without` selects more to leave out. Raises ValueError."""
    from bs4 import BeautifulSoup  # They are slow to load.
    from markdownify import MarkdownConverter

    converter = MarkdownConverter(
        heading_style="ATX",
        strip=["a", "img"],
        escape_underscores=False,
        escape_asterisks=False,
        table_infer_header=True,
    )
    try:
        soup = BeautifulSoup(f"<div>{page}", "lxml")  # The tag keeps a bare address from being taken for a file's name.
        for element in soup.select(", ".join(filter(None, ["script, style, title, template, nav, [hidden]", without]))):
            element.extract()
        return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(soup)).strip()
    except RecursionError:
        raise ValueError("its elements are nested too deeply; save it as text") from None


def _read(file: File) -> Iterator[Item]:
    if file.place.name == "archive_browser.html":  # Google Takeout's table of contents.
        yield Skipped(reason="part of an export, with nobody's words")
    elif 'class="from_name"' in file.start:
        raise ValueError("is a Telegram chat, whose authors this form hides; export it as JSON")
    else:
        yield Document(name=file.name, text=as_markdown(file.text(MAX_BYTES)), format="html")


READER = Reader("HTML", (".html", ".htm"), lambda _: True, _read)
