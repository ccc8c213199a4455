"""The FastAPI application."""

from collections.abc import Callable

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.routing import Route
from starlette.types import ASGIApp

from stillhouse import __version__
from stillhouse.hosting import Host
from stillhouse.store import Record, Scope, tokens
from stillhouse_api import completions
from stillhouse_api.console.entrances import Entrances
from stillhouse_api.console.site import add_console
from stillhouse_api.failures import MCP, OPENAI, Failure, handle_failures
from stillhouse_api.guard import PREFIX, Guard
from stillhouse_api.lanes import Lanes
from stillhouse_api.metrics import HomeMetrics, Timing, request_times
from stillhouse_api.routes import (
    adapter,
    backup,
    chat,
    console,
    contemplation,
    declared,
    health,
    importing,
    laboratory,
    outbox,
    runs,
    tracing,
    trust,
    undoing,
)
from stillhouse_api.routes.mcp import McpRoute
from stillhouse_api.throttle import Throttle

_ROUTES = (
    declared,
    chat,
    undoing,
    laboratory,
    runs,
    health,
    importing,
    trust,
    tracing,
    outbox,
    backup,
    adapter,
    console,
    contemplation,
)


class Health(Record):
    status: str


def create_app(
    host: Host,
    allowed_hosts: tuple[str, ...],
    forwarding_token: str,
    requests_per_second: int,
    load_mcp: Callable[[], ASGIApp] | None = None,
) -> FastAPI:
    app = FastAPI(
        title="Stillhouse",
        version=__version__,
        docs_url=None,  # Both pages load scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={span: {"model": Failure, "description": "A failure"} for span in ("4XX", "5XX")},
    )
    app.state.host = host
    app.state.lanes = Lanes()
    for routes in _ROUTES:
        app.include_router(routes.router, prefix=PREFIX)
    app.include_router(completions.router, prefix=OPENAI.rstrip("/"))
    if load_mcp:
        # It keeps no session and pushes nothing, so there is no stream to GET.
        app.router.routes.append(Route(MCP, McpRoute(load_mcp), methods=["POST"], name="mcp"))
    registry = CollectorRegistry()
    registry.register(HomeMetrics(host))

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz")
    def healthz() -> Health:
        """Whether the home opens. It does not ask the model server, without which the gate still works."""
        with host.workspace(host.notify):
            return Health(status="ok")

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    def scopes_by_token() -> dict[str, Scope]:
        """Read for each request, so that a renewed token shuts the old one out at once."""
        known: dict[str, Scope] = {forwarding_token: "owner"}
        for holder, token in tokens(host.home, host.environment).items():
            known[token] = "assistant" if holder == "assistant_with_private" else holder
        return known

    handle_failures(app)
    add_console(app, host)
    app.add_middleware(Guard, allowed_hosts, scopes_by_token, Throttle(requests_per_second))
    app.add_middleware(Entrances)
    app.add_middleware(Timing, request_times(registry))
    return app
