"""`import`: turns outside files into episodes, and carries another agent's home over.

`finding` chooses a file's format, a reader streams its records, and `importer` stores them.
"""

from stillhouse.importing.cases import MAX_CASES, read_cases
from stillhouse.importing.finding import Format, Input, files_under, inputs_in
from stillhouse.importing.following import Follower
from stillhouse.importing.importer import MAX_EPISODE_CHARACTERS, Importer, ImportReport
from stillhouse.importing.moving_in import Confirm, MovedIn, carry_over, move_in, unconfirmed
from stillhouse.importing.other_home import CarriedFiles, key_in
from stillhouse.importing.plain import PlainRecord, Speaker
from stillhouse.importing.storing import embed_if_few, import_inputs, let_go
from stillhouse.importing.syncing import FileChanged, key_of

__all__ = [
    "MAX_CASES",
    "MAX_EPISODE_CHARACTERS",
    "CarriedFiles",
    "Confirm",
    "FileChanged",
    "Follower",
    "Format",
    "ImportReport",
    "Importer",
    "Input",
    "MovedIn",
    "PlainRecord",
    "Speaker",
    "carry_over",
    "embed_if_few",
    "files_under",
    "import_inputs",
    "inputs_in",
    "key_in",
    "key_of",
    "let_go",
    "move_in",
    "read_cases",
    "unconfirmed",
]
