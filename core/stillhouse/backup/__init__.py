"""`backup`, `restore`, `repair` and `verify`, and a server's nightly backup."""

from stillhouse.backup.backing_up import Backup, back_up, backup_path, stream_backup
from stillhouse.backup.nightly import back_up_nightly, last_backup
from stillhouse.backup.repairing import Repair, repair
from stillhouse.backup.replacing import replace_backups
from stillhouse.backup.restoring import restore
from stillhouse.backup.staging import folder_with_room
from stillhouse.backup.verifying import Verification, verify_state

__all__ = [
    "Backup",
    "Repair",
    "Verification",
    "back_up",
    "back_up_nightly",
    "backup_path",
    "folder_with_room",
    "last_backup",
    "repair",
    "replace_backups",
    "restore",
    "stream_backup",
    "verify_state",
]
