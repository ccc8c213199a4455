"""After an erasure, a fresh backup takes the place of those that hold what went."""

from pathlib import Path

from stillhouse.backup.backing_up import back_up_over, backup_name
from stillhouse.erasure import Erasure
from stillhouse.errors import StillhouseError
from stillhouse.workspace import Workspace


def replace_backups(workspace: Workspace, erasure: Erasure) -> Erasure:
    """It leaves out the owner's files that still hold it, so that deleting those leaves no copy."""
    if not (erasure.applied and erasure.backups):
        return erasure
    home = workspace.home
    now = workspace.clock()
    try:
        fresh = back_up_over(home, home.backups / backup_name(now), now, without=list(map(Path, erasure.files)))
    except (StillhouseError, OSError) as error:
        workspace.notify(f"The old backups stay until `stillhouse backup` has made a new one. This try failed: {error}")
        return erasure
    return erasure.model_copy(update={"fresh_backup": fresh.path})
