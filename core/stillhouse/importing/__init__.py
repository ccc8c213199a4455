"""`import`: turns outside files into episodes, and carries another agent's home over.

`finding` chooses a file's format, a reader streams its records, and `importer` stores them.
"""

from stillhouse.importing.finding import Format, Input, inputs_in
from stillhouse.importing.importer import MAX_EPISODE_CHARACTERS, Importer, ImportReport
from stillhouse.importing.moving_in import Confirm, MovedIn, carry_over, move_in, unconfirmed
from stillhouse.importing.other_home import CarriedFiles, key_in
from stillhouse.importing.plain import PlainRecord, Speaker
from stillhouse.importing.storing import import_inputs

__all__ = [
    "MAX_EPISODE_CHARACTERS",
    "CarriedFiles",
    "Confirm",
    "Format",
    "ImportReport",
    "Importer",
    "Input",
    "MovedIn",
    "PlainRecord",
    "Speaker",
    "carry_over",
    "import_inputs",
    "inputs_in",
    "key_in",
    "move_in",
    "unconfirmed",
]
