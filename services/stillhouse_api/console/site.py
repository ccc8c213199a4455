"""Puts the console's pages and files into the application."""

from collections.abc import Callable

from fastapi import FastAPI, Request, Response

from stillhouse.errors import NotFound
from stillhouse.hosting import Host
from stillhouse_api.console import (
    activity,
    cases,
    character,
    chat,
    contemplation,
    documents,
    heartbeat,
    importing,
    inbox,
    memory,
    signing_in,
    today,
)
from stillhouse_api.console.rendering import FOLDER
from stillhouse_api.console.routing import Route
from stillhouse_api.console.visits import Console, Visit
from stillhouse_api.failures import WITH_A_TOKEN, respond_to

_PARTS = (
    signing_in,
    inbox,
    today,
    memory,
    cases,
    documents,
    importing,
    contemplation,
    character,
    activity,
    heartbeat,
    chat,
)
ROUTES = [route for part in _PARTS for route in part.pages.routes]

_FILES = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}


def add_console(app: FastAPI, host: Host) -> None:
    app.state.console = Console(host)
    for route in ROUTES:
        name = f"console_{route.handler.__name__}"
        app.add_api_route(route.path, route.respond, methods=[route.method], name=name, include_in_schema=False)
    for name, media_type in _FILES.items():
        app.add_api_route(f"/static/{name}", _serving(name, media_type), include_in_schema=False)
    app.add_exception_handler(404, _not_found)
    app.add_exception_handler(405, _not_found)


def _serving(name: str, media_type: str) -> Callable[[], Response]:
    def static_file() -> Response:
        return Response((FOLDER / "static" / name).read_bytes(), media_type=media_type)

    return static_file


async def _not_found(request: Request, error: Exception) -> Response:
    """A browser gets a page, and any other client the usual JSON."""
    if request.url.path.startswith(WITH_A_TOKEN) or "text/html" not in request.headers.get("accept", ""):
        return await respond_to(request, error)
    return await Route("GET", "", _nowhere, "", is_public=True).respond(request)


def _nowhere(_: Visit) -> Response:
    raise NotFound("There is no such page.")
