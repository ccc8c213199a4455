"""Takes in a character that may be newer than all that the state knows of it."""

from pathlib import Path

from stillhouse.persona.audiences import mark_unknown_private
from stillhouse.persona.decided import gate_decisions
from stillhouse.persona.files import read_files
from stillhouse.persona.history import History
from stillhouse.store.home import Home
from stillhouse.workspace import Workspace


def adopt_character(workspace: Workspace, root: Path) -> None:
    """It goes into the log at once, or the next repair would take its private files for hand-written ones."""
    database = workspace.database
    now = workspace.clock()
    mark_unknown_private(database, read_files(root).texts)
    with History(Home(root, workspace.home.state), database, catch_up=lambda: None).transaction(now):
        workspace.memory.log_decisions(gate_decisions(database, []), now)
