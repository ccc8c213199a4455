"""A source as its reader sees it: the blocks around some cited words, and where in them those words stand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from markupsafe import Markup, escape

from stillhouse.errors import NotFound
from stillhouse.importing import blocks_around
from stillhouse.memory import Excerpt, Memory
from stillhouse.text import Block, Table, inert, sentence_ends

CELLS_AT_ONCE = 500
BLOCKS_BEFORE = 8
BLOCKS_SHOWN = 30
FEWEST_WORDS = 3

_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_WORD = re.compile(r"\w+")
_LIST_MARKER = re.compile(r"\A\s*\w{1,3}[.)]\s")


@dataclass(frozen=True)
class Marker:
    """It goes by words alone, since a citation has the punctuation of Markdown and a block has none."""

    cited: str = ""

    @cached_property
    def _lines(self) -> list[str]:
        return [_LIST_MARKER.sub("", line) for line in re.split(r"\n|\[…\]", self.cited)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        spans = ((line, span) for line in self._lines for span in pairwise([0, *sentence_ends(line)]))
        pieces = (_WORD.findall(line, *span) for line, span in spans)
        # A word or two may stand anywhere, so they count only as a whole sentence.
        forms = {True: r"\b{}\b[.!?]?", False: r"(?:\A|(?<=[.!?:] ))\W*{}(?:[.!?]|\W*\Z)"}
        found = [forms[len(words) >= FEWEST_WORDS].format(r"\W+".join(words)) for words in pieces if words]
        return re.compile("|".join(sorted(found, key=len, reverse=True)) or "(?!)")

    def text(self, text: str) -> Markup:
        pieces = re.split(f"({self._pattern.pattern})", text) if self.cited else [text]
        shown = (escape(inert(piece)) for piece in pieces)
        marked = "".join(f"<mark>{it}</mark>" if n % 2 else it for n, it in enumerate(shown))
        return Markup(_BOLD.sub(r"<b>\1</b>", marked))

    def has_row(self, row: list[str]) -> bool:
        words = _WORD.findall(" ".join(row))
        return bool(words) and any(set(words) <= set(_WORD.findall(line)) for line in self._lines if "|" in line)

    def is_in(self, block: Block) -> bool:
        if isinstance(block, Table):
            return any(map(self.has_row, block.rows))
        return bool(self._pattern.search(getattr(block, "text", "")))


@dataclass(frozen=True)
class Source:
    excerpt: Excerpt
    blocks: list[Block]
    marker: Marker
    is_outdated: bool


def source_of(memory: Memory, excerpt_id: str, cited: str | None = None) -> Source:
    """Without `cited`, the whole excerpt is marked."""
    excerpt = memory.excerpts.named(excerpt_id)
    if excerpt is None:
        raise NotFound("Those words are no longer here. They may have been erased.")
    marker = Marker(cited or excerpt.text)
    blocks = list(in_short_pieces(blocks_around(memory, excerpt)))
    first = next((number for number, block in enumerate(blocks) if marker.is_in(block)), 0)
    is_outdated = memory.episodes.has_left_its_files(excerpt.logged.id)
    return Source(excerpt, blocks[max(first - BLOCKS_BEFORE, 0) :][:BLOCKS_SHOWN], marker, is_outdated)


def in_short_pieces(blocks: Iterable[Block]) -> Iterator[Block]:
    """A long table becomes several, so that it can be paged."""
    for block in blocks:
        if isinstance(block, Table) and block.rows:
            rows = max(1, CELLS_AT_ONCE // len(block.rows[0]))
            yield from (Table(block.header, block.rows[at : at + rows]) for at in range(0, len(block.rows), rows))
        else:
            yield block
