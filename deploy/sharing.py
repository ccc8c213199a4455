"""Ownership of what the containers mount. It runs as root, and never follows a link."""

import os
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# The tags of Linux's ACL attribute, which has no interface in the standard library.
_OWNER = 0x01
_USER = 0x02
_GROUP = 0x04
_MASK = 0x10
_OTHER = 0x20
_NOBODY = 0xFFFFFFFF


def give(folder: Path, user: int) -> None:
    """To one container's user alone."""
    for path in _within(folder):
        with suppress(FileNotFoundError):  # A running container's temporary file.
            os.lchown(path, user, user)
    folder.chmod(0o700)


def share(folder: Path, container_user: int, owner: os.stat_result) -> None:
    """Let both a container and the person on the host change everything in a folder, and whatever either adds.

    ACLs do that whatever an editor's umask. Without them the container owns the files and the person's group may
    write. A Mac needs neither, since its file sharing shows each side the files as its own.
    """
    for path in _within(folder):
        with suppress(OSError):  # A file that has just gone, or a file system that fakes ownership.
            _share_one(path, container_user, owner)


def _share_one(path: Path, container_user: int, owner: os.stat_result) -> None:
    is_folder = path.is_dir()
    access = 0o7 if is_folder or path.stat().st_mode & 0o100 else 0o6
    users = sorted({container_user, owner.st_uid})
    entries = [(_OWNER, access, _NOBODY), *((_USER, access, user) for user in users)]
    entries += [(_GROUP, 0, _NOBODY), (_MASK, access, _NOBODY), (_OTHER, 0, _NOBODY)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        for kind in ("access", "default") if is_folder else ("access",):
            os.setxattr(path, f"system.posix_acl_{kind}", acl, follow_symlinks=False)
        user = owner.st_uid
    except OSError:
        user = container_user
    os.lchown(path, user, owner.st_gid)
    path.chmod(access * 0o110 | (0o2000 if is_folder else 0))


def _within(folder: Path) -> Iterator[Path]:
    yield folder
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        paths = (Path(parent, name) for name in (*folders, *files))
        yield from (path for path in paths if path.exists() and not path.is_symlink())
