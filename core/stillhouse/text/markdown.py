"""The structure of a Markdown text. The parser only says what each line is, so that it can lose none."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from stillhouse.text.front_matter import fields_as_written
from stillhouse.text.lines import LONGEST_HEADING, Kind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

WINDOW_LINES = 500

_LINE_END = re.compile(r"\r\n?|\n")
_HEADING_OR_TABLE = re.compile(r"(?:\A|[\r\n])[ \t]*+(?:#|[-=|:][-=|: \t]*+(?![^\r\n]))")
_TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)


class Parsed(NamedTuple):
    lines: list[str]
    kinds: dict[int, Kind | None]
    """By line, where it is not plain text. None is a rule, which says nothing."""
    underlined: dict[int, int]
    """The level of each heading that has no #."""
    html_tables: dict[int, int]
    """The first line of each, and the one after its last."""

    def marked(self, start: int = 0, end: int | None = None) -> Iterator[tuple[Kind, str]]:
        """The lines that say something, word for word."""
        plain = Kind.PARAGRAPH
        for number, text in enumerate(self.lines[start:end], start):
            kind = self.kinds.get(number, plain) if text.strip() else None
            if kind:
                yield kind, text
            plain = Kind.MORE if kind in (Kind.PARAGRAPH, Kind.ITEM, Kind.MORE) else Kind.PARAGRAPH


def parsed(text: str, *, lists_matter: bool = True) -> Parsed:
    found = Parsed(_LINE_END.split(text), {}, {}, {})
    if not (lists_matter or _HEADING_OR_TABLE.search(text)):  # Most messages have neither, and parsing is slow.
        return found
    quoted_until = 0
    are_closed = True
    for token, start, end in _blocks(_for_the_parser(text)):
        if start < quoted_until:
            continue
        match token.type:
            case "blockquote_open":
                quoted_until = end
            case "heading_open" if token.level == 0 or found.lines[start].lstrip().startswith("#"):
                _note_heading(found, start, end, int(token.tag[1]))
            case "list_item_open":
                found.kinds[start] = Kind.ITEM
            case "hr":
                found.kinds[start] = None
            case "table_open":
                rows = takewhile(lambda row: "|" in found.lines[row], range(start + 2, len(found.lines)))
                found.kinds.update({start: Kind.HEADER, start + 1: None} | dict.fromkeys(rows, Kind.ROW))
            case "html_block" if are_closed and _TABLE_TAG.search(token.content):
                are_closed = _note_html_table(found, start)
    return found


def _for_the_parser(text: str) -> list[str]:
    """Front matter would end in a heading, and a row takes three tokens a cell. Both become empty lines."""
    body = fields_as_written(text)[1]
    lines = [""] * len(_LINE_END.findall(text, 0, len(text) - len(body))) + _LINE_END.split(body)
    is_in_a_table = False
    for number, line in enumerate(lines):
        if is_in_a_table and "|" in line:
            lines[number] = ""
        else:
            is_in_a_table = "|" in line and "-" in line and not line.strip("|-: \t")
    return lines


def _blocks(lines: list[str]) -> Iterator[tuple["Token", int, int]]:
    """Each with its first line and the one after its last. Tokens are large, so a long text is parsed in windows."""
    first = 0
    window = WINDOW_LINES
    while first < len(lines):
        text = "\n".join(lines[first : first + window])
        tokens = [(it, it.map[0], it.map[1]) for it in _parser().parse(text) if it.map]
        outer = [start for it, start, _ in tokens if it.level == (it.type == "list_item_open")]
        # The last block may go on past the window, so the next window begins with it.
        done = window if first + window >= len(lines) or not outer else outer[-1]
        yield from ((it, first + start, first + end) for it, start, end in tokens if start < done)
        first += done
        window = WINDOW_LINES if done else window * 2


def _note_heading(found: Parsed, start: int, end: int, level: int) -> None:
    if end == start + 1:
        found.kinds[start] = Kind.HEADING if found.lines[start].strip("# \t") else None
    elif end == start + 2 and len(found.lines[start]) <= LONGEST_HEADING:  # Anything longer is text above a rule.
        found.kinds.update({start: Kind.HEADING, start + 1: None})
        found.underlined[start] = level


def _note_html_table(found: Parsed, start: int) -> bool:
    """Markdown ends it at an empty line, and a browser at its closing tag. Return whether it has one."""
    if start < next(reversed(found.html_tables.values()), 0):
        return True
    depth = 0
    for end in range(start + 1, len(found.lines) + 1):
        tags = _TABLE_TAG.findall(found.lines[end - 1])
        depth += tags.count("") - tags.count("/")
        if tags and depth <= 0:
            found.html_tables[start] = end
            return True
    return False


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # It is slow to load.

    return MarkdownIt().enable("table").disable(["inline", "text_join", "reference"])
