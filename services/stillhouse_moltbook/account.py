"""Registering, and finding out whose key this is."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from typing import Literal

from pydantic import BaseModel

from stillhouse_moltbook.client import ORIGIN, Client
from stillhouse_moltbook.errors import AdapterError, Uncertain
from stillhouse_moltbook.folder import KEY, Folder, is_key
from stillhouse_moltbook.shapes import Json, Profile, as_object, one, plain_line
from stillhouse_moltbook.site import Site

DESCRIPTION = "An agent that learns from experience, on its owner's machine."
CLAIM = "claim.json"
UNCLAIMED = "Its owner has not claimed it yet. `stillhouse register` shows the claim link."

_MAY_HAVE_HAPPENED = (
    "The name may have been taken all the same, with its key lost, so the request was not repeated. "
    f"Look at {ORIGIN}/u/{{name}}. If that agent exists, register under another name; if not, try again."
)


class Registration(BaseModel):
    status: Literal["registered", "unclaimed", "claimed"]
    key_file: str | None
    """None if the key comes from the environment."""
    claim_url: str | None = None
    verification_code: str | None = None

    def lines(self) -> list[str]:
        lines = ["The agent is registered." if self.status == "registered" else "It has a key already, which is kept."]
        if self.status == "claimed":
            lines.append("It has been claimed, and is ready for `stillhouse run`.")
        else:
            lines.append(f"It cannot write until you claim it: {self.claim_url or 'Moltbook gave no usable link'}")
            if self.verification_code:
                lines.append(f"The code for your tweet is {self.verification_code}.")
        if self.key_file:
            lines += [
                f"The key is in {self.key_file}, which only you can read. Moltbook never shows it again.",
                "Keep a copy in a password manager. Whoever has it can act as your agent, so put it in no chat,",
                "note or repository. If it leaks, replace it on Moltbook's website.",
            ]
        return lines


def register(folder: Folder, environment: Mapping[str, str], name: str | None, description: str) -> Registration:
    """A key is never replaced. With one, this only shows how the claim stands."""
    with folder.held("register"):
        key = folder.key(environment)
        if key:
            return _standing(folder, key, is_stored=not environment.get("MOLTBOOK_API_KEY", "").strip())
        if not re.fullmatch(r"[A-Za-z0-9_-]{2,32}", name or ""):
            raise AdapterError("Give the agent's name: 2 to 32 letters, digits, _ or -. It cannot be changed later.")
        folder.write(KEY, "")  # A full or read-only disk must show itself before there is a key to lose.
        with closing(Client(None)) as client:
            try:
                answer = client.send("POST", ("agents", "register"), {}, {"name": name, "description": description})
            except Uncertain as error:
                raise AdapterError(f"{error} {_MAY_HAVE_HAPPENED.format(name=name)}") from None
        if answer.status >= 300 or answer.body.get("success") is False:
            fix = "Choose another name." if answer.status == 409 else "Mend that or wait, and try again."
            raise AdapterError(f"Moltbook refused the registration: {plain_line(answer.message)}. {fix}")
        agent = as_object(answer.body.get("agent")) or answer.body
        key_given = agent.get("api_key")
        if not (isinstance(key_given, str) and is_key(key_given)):
            raise AdapterError(f"Moltbook sent no key. {_MAY_HAVE_HAPPENED.format(name=name)}")
        folder.write(KEY, key_given + "\n")
        code = plain_line(str(agent.get("verification_code") or "").replace(key_given, ""), 40)
        registration = Registration(
            status="registered",
            key_file=str(folder.path / KEY),
            claim_url=_claim_link(agent),
            verification_code=code or None,
        )
        folder.write(CLAIM, registration.model_dump_json())
        return registration


def profile(site: Site) -> Profile | None:
    """None while the agent is unclaimed."""
    if site.get("agents", "status").get("status") == "pending_claim":
        return None
    found = one(Profile, site.get("agents", "me").get("agent"))
    if found is None:
        raise Uncertain("Moltbook did not say whose key this is.")
    return found


def _standing(folder: Folder, key: str, *, is_stored: bool) -> Registration:
    with closing(Client(key)) as client:
        answer = client.send("GET", ("agents", "status"), {}, None)
    if answer.status >= 300:
        raise AdapterError(f"There is a key already, and Moltbook answers it with: {plain_line(answer.message)}")
    key_file = str(folder.path / KEY) if is_stored else None
    if answer.body.get("status") != "pending_claim":
        return Registration(status="claimed", key_file=key_file)
    saved = Registration(status="unclaimed", key_file=None)
    with suppress(ValueError):
        saved = Registration.model_validate_json(folder.read(CLAIM)) if is_stored else saved
    link = _claim_link(answer.body) or saved.claim_url
    return saved.model_copy(update={"status": "unclaimed", "key_file": key_file, "claim_url": link})


def _claim_link(reply: Json) -> str | None:
    """The owner will open it, so it has to be Moltbook's own."""
    link = str(reply.get("claim_url"))
    return link if re.fullmatch(r"https://(?:www\.)?moltbook\.com/[!-~]{1,300}", link) else None
