"""The home folder, its settings, its lock and its database."""

from stillhouse.store.access import Address, Holder, Scope, announced, live_server, new_token, token_for, tokens
from stillhouse.store.archives import CHUNK_BYTES, unpack
from stillhouse.store.files import atomic_writer, expanded, new_folder, read_editable, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.lineage import episodes_by_author
from stillhouse.store.packaged import copies
from stillhouse.store.records import Record, canonical, digest, utc_now
from stillhouse.store.settings import (
    MAX_PERIOD_MINUTES,
    Autonomy,
    ModelSettings,
    change_setting,
    load_settings,
    with_environment,
)

__all__ = [
    "CHUNK_BYTES",
    "MAX_PERIOD_MINUTES",
    "Address",
    "Autonomy",
    "Holder",
    "Home",
    "ModelSettings",
    "Record",
    "Scope",
    "announced",
    "atomic_writer",
    "canonical",
    "change_setting",
    "copies",
    "digest",
    "episodes_by_author",
    "expanded",
    "live_server",
    "load_settings",
    "new_folder",
    "new_token",
    "read_editable",
    "token_for",
    "tokens",
    "unpack",
    "utc_now",
    "with_environment",
    "write_atomically",
]
