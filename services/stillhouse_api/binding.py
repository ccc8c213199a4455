"""How a request stands for a call of an `Agent` method. The server reads it one way, and `RemoteAgent` the other."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from inspect import BoundArguments, Parameter, Signature, signature
from typing import Any, Literal

from pydantic import ConfigDict

from stillhouse import Agent
from stillhouse.store import Record, Scope

MAX_PAGE = 1000

Lane = Literal["chat", "embedder", "adapter", "challenge", "checks"]
"""Where a request waits if it may take long. `lanes.py` says how many of each kind go on at once."""

OWNER: tuple[Scope, ...] = ("owner",)
READERS: tuple[Scope, ...] = ("owner", "assistant")


class Body(Record):
    """A misspelt field is refused, or an edit could be dropped and the unedited text approved."""

    model_config = ConfigDict(extra="forbid", defer_build=False, strict=True)


@dataclass(frozen=True)
class Endpoint:
    """A route that calls `method`, and replies with what that returns.

    `{id}` in the path is the method's first argument. Each field of `body` or `query` is the argument of the same name,
    and has an alias if a request calls it something else.
    """

    verb: Literal["GET", "POST", "PUT"]
    path: str
    method: Callable[..., object]
    description: str
    _: KW_ONLY
    scopes: tuple[Scope, ...] = OWNER
    lane: Lane | None = None
    query: type[Record] | None = None
    body: type[Body] | None = None
    is_body_optional: bool = False
    is_paged: bool = False
    """The method takes `limit` and `offset`, and returns a list."""
    status: int = 200
    operation_id: str | None = None
    """By default, the method's name."""

    @property
    def reply_type(self) -> Any:
        return signature(self.method).return_annotation

    # The server's side.

    def route_signature(self, dependencies: Mapping[str, object]) -> Signature:
        """What FastAPI would read from the route if it were written by hand."""
        parameters = [_parameter(name, kind) for name, kind in dependencies.items()]
        if "{id}" in self.path:
            parameters.append(_parameter("id", str))
        if self.query:
            for name, field in self.query.model_fields.items():
                default = Parameter.empty if field.is_required() else field.default
                parameters.append(_parameter(field.alias or name, field.rebuild_annotation(), default))
        if self.body and self.is_body_optional:
            parameters.append(_parameter("body", self.body | None, None))
        elif self.body:
            parameters.append(_parameter("body", self.body))
        return Signature(parameters, return_annotation=self.reply_type)

    def call(self, agent: Agent, sent: Mapping[str, Any], **paging: int) -> Any:
        """`sent` is what a request gave for `route_signature`."""
        arguments: dict[str, Any] = {"self": agent, **paging}
        if "{id}" in self.path:
            arguments[self._id_argument] = sent["id"]
        if self.query:
            arguments |= {name: sent[alias] for name, alias in self._aliases.items()}
        if sent.get("body") is not None:
            arguments |= dict(sent["body"])
        bound = BoundArguments(signature(self.method), arguments)
        return self.method(*bound.args, **bound.kwargs)

    # The client's side.

    def arguments(self, *args: object, **kwargs: object) -> dict[str, Any]:
        """All the arguments of a call of the method, by name."""
        bound = signature(self.method).bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments

    def segments(self, arguments: Mapping[str, Any]) -> list[str]:
        parts = self.path.removeprefix("/").split("/")
        return [arguments[self._id_argument] if part == "{id}" else part for part in parts]

    def fields(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """For the body or the query."""
        return {alias: arguments[name] for name, alias in self._aliases.items()}

    @property
    def _id_argument(self) -> str:
        return list(signature(self.method).parameters)[1]  # After `self`.

    @property
    def _aliases(self) -> dict[str, str]:
        model = self.body or self.query
        return {name: field.alias or name for name, field in model.model_fields.items()} if model else {}


def _parameter(name: str, kind: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=default)
