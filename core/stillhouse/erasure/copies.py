"""The copies in the home's `backups` that hold what is erased."""

import re
from collections.abc import Iterator
from pathlib import Path

from stillhouse.erasure.reach import Reach
from stillhouse.errors import BadInput
from stillhouse.store.archives import CHUNK_BYTES, SUFFIX, members
from stillhouse.store.home import DAMAGED, Home

_HASH = re.compile(rb'[-:"]([0-9a-f]{16})')
"""The end of an id, or the beginning of a text's hash."""
_OVERLAP_BYTES = 32
_IN_OUR_WORDS = ("home/stillhouse.toml", "home/.manifest.json", "home/prompts/", "home/views/", "home/reports/")


def copies_holding(home: Home, reach: Reach) -> Iterator[Path]:
    """Nobody can say what a damaged file or a half-made backup holds, so those all count."""
    yield from home.backups.glob(f"{DAMAGED}*")
    yield from home.backups.glob(".*.tmp")
    hashes = {name[-16:].encode() for name in reach.ids} | {node[5:21].encode() for node in reach.texts}
    for path in (*home.backups.glob(f"*{SUFFIX}"), *home.backups.glob("*.tgz")):
        try:
            if _holds(path, home.manifest().state_id, hashes, reach):
                yield path
        except (BadInput, OSError):
            yield path


def _holds(backup: Path, state_id: str, hashes: set[bytes], reach: Reach) -> bool:
    """Another home's backup is not ours to remove."""
    holds = False
    is_ours = False
    with backup.open("rb") as file, members(file, backup.name) as packed:
        for name, _, content in packed:
            if name == "state/id":
                is_ours = content.read().decode(errors="replace").strip() == state_id
            chunk = b""
            while not holds and (more := content.read(CHUNK_BYTES)):
                chunk = chunk[-_OVERLAP_BYTES:] + more
                # A note may have been there before it was imported.
                if name.startswith("home/") and not name.startswith(_IN_OUR_WORDS):
                    holds = bool(reach.wording.found_in([chunk.decode(errors="replace")]))
                else:
                    holds = not hashes.isdisjoint(_HASH.findall(chunk))
    return holds and is_ours
