"""Plain text handling that every layer shares. No I/O."""

from stillhouse.text.blocks import Block, Table
from stillhouse.text.clean import inert, one_line, well_formed
from stillhouse.text.diffing import word_diff
from stillhouse.text.inputs import as_file, clean_input
from stillhouse.text.lines import as_text
from stillhouse.text.nesting import is_deeper
from stillhouse.text.periods import day_of
from stillhouse.text.sentences import excerpt, sentence_ends
from stillhouse.text.speech import as_quotation

__all__ = [
    "Block",
    "Table",
    "as_file",
    "as_quotation",
    "as_text",
    "clean_input",
    "day_of",
    "excerpt",
    "inert",
    "is_deeper",
    "one_line",
    "sentence_ends",
    "well_formed",
    "word_diff",
]
