"""One-time links into the console."""

from fastapi import APIRouter, Request

from stillhouse.store import Record
from stillhouse_api.calls import Owner
from stillhouse_api.console.signing_in import one_time_link

router = APIRouter(tags=["console"])


class SignInLink(Record):
    path: str


@router.post("/sign-in-links")
def sign_in_link(_: Owner, request: Request) -> SignInLink:
    """A path on this server that signs one browser in to the console, within ten minutes."""
    return SignInLink(path=one_time_link(request.app.state.console))
