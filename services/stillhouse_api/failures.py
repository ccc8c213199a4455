"""The one shape of every error."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from stillhouse import errors
from stillhouse.store import Record

UNHEALTHY = "The home does not open. Run `stillhouse doctor`."

_STATUSES: dict[type[Exception], tuple[int, str]] = {
    errors.NotFound: (404, "not_found"),
    errors.Conflict: (409, "conflict"),
    errors.BadInput: (400, "bad_input"),
    errors.HomeBusy: (409, "busy"),
    errors.EmbedderChanged: (409, "embedder_changed"),
    errors.TooLong: (422, "too_long"),
    errors.CallFailed: (502, "model_failed"),
    errors.ModelUnavailable: (503, "model_unavailable"),
    errors.Cancelled: (503, "cancelled"),
    errors.DamagedState: (500, "damaged_state"),
    OSError: (500, "storage"),
}
_CODES = {403: "forbidden", 404: "not_found", 405: "wrong_method", 413: "too_large", 503: "queue_full"}
_HINTS = {404: "There is no such route. /openapi.json lists them.", 405: "This route does not take that method."}


class Problem(Record):
    code: str
    message: str


class Failure(Record):
    error: Problem


def failure(status: int, code: str, message: str, headers: dict[str, str] | None = None) -> Response:
    # As ASCII, since a message may name something that the client sent.
    body = json.dumps({"error": {"code": code, "message": message}})
    return Response(body, status, headers, media_type="application/json")


def status_of(error: Exception) -> int:
    return next((status for kind, (status, _) in _STATUSES.items() if isinstance(error, kind)), 500)


def handle_failures(app: FastAPI) -> None:
    for kind in (*_STATUSES, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond_to)


async def respond_to(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # Of a union, the branch that came nearest.
        problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
        where = "body" if problem["type"] == "json_invalid" else ".".join(map(str, problem["loc"]))[:200]
        return failure(422, "invalid_request", f"{where}: {problem['msg']}. /openapi.json describes the request.")
    if isinstance(error, HTTPException):
        code = _CODES.get(error.status_code, "bad_input")
        return failure(error.status_code, code, _HINTS.get(error.status_code, error.detail), dict(error.headers or {}))
    if not request.url.path.startswith("/api/"):  # No token was asked for, so the cause is not told.
        return failure(503, "unhealthy", UNHEALTHY)
    for kind, (status, code) in _STATUSES.items():
        if isinstance(error, kind):
            return failure(status, code, str(error))
    return failure(500, "internal", errors.FAULT)
