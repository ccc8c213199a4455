"""Makes a route of each entry in `endpoints.py`."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends

from stillhouse_api.binding import Endpoint
from stillhouse_api.calls import Call, Page, Paging, open_to
from stillhouse_api.endpoints import ENDPOINTS


def _handler(endpoint: Endpoint) -> Callable[..., object]:
    def handle(call: Call, page: Paging | None = None, **sent: Any) -> object:
        with call.agent() as agent:
            if page is None:
                return endpoint.call(agent, sent)
            return page.of(endpoint.call(agent, sent, limit=page.limit + 1, offset=page.offset))

    dependencies: dict[str, object] = {"call": Annotated[Call, Depends(open_to(*endpoint.scopes, lane=endpoint.lane))]}
    if endpoint.is_paged:
        dependencies["page"] = Page
    handle.__signature__ = endpoint.route_signature(dependencies)  # type: ignore[attr-defined]
    return handle


def _router() -> APIRouter:
    router = APIRouter()
    for tag, endpoints in ENDPOINTS.items():
        for endpoint in endpoints:
            router.add_api_route(
                endpoint.path,
                _handler(endpoint),
                methods=[endpoint.verb],
                name=endpoint.operation_id or endpoint.method.__name__,
                description=endpoint.description,
                status_code=endpoint.status,
                tags=[tag],
            )
    return router


router = _router()
