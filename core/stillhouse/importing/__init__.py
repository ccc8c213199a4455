"""`import`: turns outside files into episodes, and carries another agent's home over.

`finding` chooses how each file is read. `readers/` has a module for each format, and `records` reads the plain
ones. `episodes` settles whose words they are, and `importer` stores them.
"""

from stillhouse.importing.cases import MAX_CASES, read_cases
from stillhouse.importing.episodes import MAX_EPISODE_CHARACTERS
from stillhouse.importing.files import Listed, opener_of, uploaded
from stillhouse.importing.finding import Finder, Format, Input, files_under
from stillhouse.importing.following import Follower, files_holding
from stillhouse.importing.importer import Importer, Terms, item_adapter, items_in
from stillhouse.importing.moving_in import Confirm, MovedIn, carry_over, move_in, unconfirmed
from stillhouse.importing.other_home import CarriedFiles, key_in
from stillhouse.importing.plain import PlainRecord, Speaker
from stillhouse.importing.report import ImportReport
from stillhouse.importing.storing import embed_if_few, import_inputs, key_of_contents, let_go
from stillhouse.importing.syncing import FileChanged, key_of

__all__ = [
    "MAX_CASES",
    "MAX_EPISODE_CHARACTERS",
    "CarriedFiles",
    "Confirm",
    "FileChanged",
    "Finder",
    "Follower",
    "Format",
    "ImportReport",
    "Importer",
    "Input",
    "Listed",
    "MovedIn",
    "PlainRecord",
    "Speaker",
    "Terms",
    "carry_over",
    "embed_if_few",
    "files_holding",
    "files_under",
    "import_inputs",
    "item_adapter",
    "items_in",
    "key_in",
    "key_of",
    "key_of_contents",
    "let_go",
    "move_in",
    "opener_of",
    "read_cases",
    "unconfirmed",
    "uploaded",
]
