"""The one shape of every error."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from stillhouse import errors
from stillhouse.store import Record

OPENAI = "/v1/"
MCP = "/mcp"
WITH_A_TOKEN = ("/api/", OPENAI, MCP)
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
_OPENAIS_CODES = {"too_long": "context_length_exceeded", "unauthorized": "invalid_api_key"}
_PASSING = ("busy", "cancelled", "queue_full", "too_many_requests")
_HINTS = {404: "There is no such route. /openapi.json lists them.", 405: "This route does not take that method."}


class Problem(Record):
    code: str
    message: str


class Failure(Record):
    error: Problem


@dataclass
class Refusal(Response):
    """It takes its shape from the path: ours, or OpenAI's."""

    status: int
    code: str
    message: str
    extra_headers: Mapping[str, str] | None = None

    def content(self, path: str) -> dict[str, object]:
        error: dict[str, object] = {"code": self.code, "message": self.message}
        if path.startswith(OPENAI):
            kind = "server_error" if self.status >= 500 else "invalid_request_error"
            error |= {"code": _OPENAIS_CODES.get(self.code, self.code), "type": kind, "param": None}
        return {"error": error}

    async def __call__(self, connection: Scope, receive: Receive, send: Send) -> None:
        status = self.status
        headers = dict(self.extra_headers or {})
        if connection["path"].startswith(OPENAI):
            status = 400 if status == 422 else status
            # We have tried the model again ourselves, and each try may take minutes.
            headers["x-should-retry"] = "true" if self.code in _PASSING else "false"
        body = json.dumps(self.content(connection["path"]))  # As ASCII, since it may name what the client sent.
        await Response(body, status, headers, media_type="application/json")(connection, receive, send)


def status_of(error: Exception) -> int:
    return next((status for kind, (status, _) in _STATUSES.items() if isinstance(error, kind)), 500)


def handle_failures(app: FastAPI) -> None:
    for kind in (*_STATUSES, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, respond_to)


async def respond_to(request: Request, error: Exception) -> Response:
    return refusal_for(request, error)


def refusal_for(request: Request, error: Exception) -> Refusal:
    if isinstance(error, RequestValidationError):
        # Of a union, the branch that came nearest.
        problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
        where = "body" if problem["type"] == "json_invalid" else ".".join(map(str, problem["loc"]))[:200]
        return Refusal(422, "invalid_request", f"{where}: {problem['msg']}. /openapi.json describes the request.")
    if isinstance(error, HTTPException):
        code = _CODES.get(error.status_code, "bad_input")
        return Refusal(error.status_code, code, _HINTS.get(error.status_code, error.detail), dict(error.headers or {}))
    if not request.url.path.startswith(WITH_A_TOKEN):  # No token was asked for, so the cause is not told.
        return Refusal(503, "unhealthy", UNHEALTHY)
    for kind, (status, code) in _STATUSES.items():
        if isinstance(error, kind):
            return Refusal(status, code, str(error))
    return Refusal(500, "internal", errors.FAULT)
