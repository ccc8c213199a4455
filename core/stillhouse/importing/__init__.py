"""`import`: turns outside files into episodes, and carries another agent's home over.

`finding` chooses how each file is read. `readers/` has a module for each format, and `records` reads the plain
ones. `episodes` settles whose words they are. `versions` and `parts` find what is new in a document, and
`filer` stores it.
"""

from stillhouse.importing.cases import MAX_CASES, read_cases
from stillhouse.importing.earlier import file_earlier_notes
from stillhouse.importing.episodes import MAX_EPISODE_CHARACTERS
from stillhouse.importing.files import Listed, opener_of, uploaded
from stillhouse.importing.finding import DOMAIN_FILE, Finder, Input, has_unsigned_words, is_agents_home, origin_of
from stillhouse.importing.following import Follower, files_holding
from stillhouse.importing.holdings import (
    Contents,
    FileChange,
    HeldFile,
    blocks_around,
    contents_of,
    documents_in,
    files_named,
    folder_key,
    held_files,
    is_uploaded,
    start_of,
    with_lines,
)
from stillhouse.importing.importer import Importer, item_adapter, items_in
from stillhouse.importing.other_home import CarriedFiles, OtherHomeReader, key_in
from stillhouse.importing.parts import lines_in
from stillhouse.importing.plain import PlainRecord, Speaker
from stillhouse.importing.readers.items import Format
from stillhouse.importing.report import ImportReport
from stillhouse.importing.storing import embed_if_few, import_inputs, key_of_contents, let_go, moved_away
from stillhouse.importing.syncing import is_missing, key_of
from stillhouse.importing.terms import Terms

__all__ = [
    "DOMAIN_FILE",
    "MAX_CASES",
    "MAX_EPISODE_CHARACTERS",
    "CarriedFiles",
    "Contents",
    "FileChange",
    "Finder",
    "Follower",
    "Format",
    "HeldFile",
    "ImportReport",
    "Importer",
    "Input",
    "Listed",
    "OtherHomeReader",
    "PlainRecord",
    "Speaker",
    "Terms",
    "blocks_around",
    "contents_of",
    "documents_in",
    "embed_if_few",
    "file_earlier_notes",
    "files_holding",
    "files_named",
    "folder_key",
    "has_unsigned_words",
    "held_files",
    "import_inputs",
    "is_agents_home",
    "is_missing",
    "is_uploaded",
    "item_adapter",
    "items_in",
    "key_in",
    "key_of",
    "key_of_contents",
    "let_go",
    "lines_in",
    "moved_away",
    "opener_of",
    "origin_of",
    "read_cases",
    "start_of",
    "uploaded",
    "with_lines",
]
