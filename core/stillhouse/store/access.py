"""Who may use the API, and where it is: the scoped tokens, and the address of the server that holds a home."""

import fcntl
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, get_args

from pydantic import TypeAdapter, ValidationError

from stillhouse.errors import DamagedState
from stillhouse.store.files import private_opener, write_atomically
from stillhouse.store.home import Home
from stillhouse.store.records import Record, canonical

Scope = Literal["owner", "assistant", "adapter", "chat"]

Holder = Literal[Scope, "assistant_with_private"]
"""The last has the assistant's scope, and may see what is private. It has a token only once the owner asks for one."""
_TOKENS = TypeAdapter(dict[Holder, str])


class Address(Record):
    url: str
    token: str
    """It has the owner's scope while this server lives, so a command can forward without STILLHOUSE_TOKEN."""


def new_token(scope: Holder) -> str:
    return f"{scope}_sk_{secrets.token_hex(24)}"  # In a shape that `has_secret` knows.


def tokens(home: Home, environment: Mapping[str, str], *, renew: Holder | None = None) -> dict[Holder, str]:
    """The tokens in force. Any scope's that is missing is generated."""
    path = home.state / "tokens.json"
    try:
        stored = _TOKENS.validate_json(path.read_bytes()) if path.exists() else {}
    except ValidationError as error:
        raise DamagedState(f"{path} is damaged. Delete it, and new tokens are generated.") from error
    missing = [*(scope for scope in get_args(Scope) if not stored.get(scope)), *filter(None, [renew])]
    if missing:
        stored |= {scope: new_token(scope) for scope in missing}
        write_atomically(path, canonical(stored))
    given = environment.get("STILLHOUSE_TOKEN", "").strip()
    if given:
        stored["owner"] = given
    return stored


def token_for(home: Home, environment: Mapping[str, str], holder: Holder, *, renew: bool = False) -> str:
    is_new = renew or holder not in tokens(home, environment)
    return tokens(home, environment, renew=holder if is_new else None)[holder]


@contextmanager
def announced(home: Home, address: Address) -> Iterator[None]:
    """The address counts only while its file is locked, so one that a crash leaves behind misleads nobody."""
    path = home.state / "server"
    with open(path, "wb", opener=private_opener) as file:
        file.write(canonical(address))
        file.flush()
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def live_server(home: Home) -> Address | None:
    try:
        with (home.state / "server").open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return Address.model_validate_json(file.read())
    except (FileNotFoundError, NotADirectoryError):
        pass
    return None
