"""The public surface, as plain lines. At each release, `python -m tests.released.surface` adds them to surface.txt.

A line is `SUBJECT VERB: ITEM, ITEM`, and its verb says what a later release may change:

    has       These must stay. More may come.
    takes     These must stay, and accept at least these types and values.
    gives     These must stay, and hold no other types.
    requires  A caller need send no more than these.

A name may go or change all the same, once a table under "Upgrading" in the changelog has a row with that name in its
first cell and the step in its second. It is written as its last two words or more: `evolve.calls`, `search --limit`,
`stillhouse search`, `POST /api/v1/ask`.

`#1` is a position, `[]` a list and `{}` a mapping. An object is named by the path to it, so classes can be renamed.
"""

import argparse
import asyncio
import dataclasses
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints
from unittest import mock

import typer
from pydantic import BaseModel, TypeAdapter

import stillhouse
from stillhouse import Agent, backend
from stillhouse.hosting.host import Host
from stillhouse.store.home import Home
from stillhouse.store.settings import Settings
from stillhouse_api.app import create_app
from stillhouse_cli import app
from stillhouse_mcp.server import create_server
from stillhouse_moltbook.__main__ import main as adapter_main

RECORD = Path(__file__).with_name("surface.txt")
CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"


def today():
    return sorted(
        {
            *command_lines("command", typer.main.get_command(app)),
            *parser_lines("adapter", adapter_parser()),
            *route_lines(openapi()),
            *tool_lines(),
            *input_lines("settings", Shape.of(Settings, "validation")),
            *module_lines(stillhouse),
            *module_lines(backend),
            *class_lines(Agent),
        }
    )


def record(path, lines):
    kept = path.read_text().splitlines() if path.exists() else []
    path.write_text("".join(f"{text}\n" for text in sorted({*kept, *lines})))


def line(subject, verb, items):
    return f"{subject} {verb}: {', '.join(sorted(set(items)))}".rstrip()


def typed(name, kinds):
    return f"{name}={'|'.join(sorted(kinds))}"


# The check


def broken(recorded, current, changelog=""):
    """Each recorded line that no longer holds, cut down to the items at fault."""
    let_go = names_with_a_step(changelog)
    # The alternatives of a union share a heading, and a line holds if one of them bears it out.
    alternatives = defaultdict(list)
    for heading, items in map(parse, current):
        alternatives[heading].append(items)
    problems = []
    for heading, items in map(parse, recorded):
        subject, _, verb = heading.rpartition(" ")
        faults = min((faults_of(verb, items, now) for now in alternatives[heading]), key=len, default={"": "all gone"})
        unexcused = [fault for name, fault in faults.items() if not is_among(f"{subject} {name}", let_go)]
        if unexcused:
            problems.append(f"{heading}: {', '.join(unexcused)}")
    return problems


def names_with_a_step(changelog):
    upgrading = "".join(re.findall(r"(?ms)^### Upgrading$(.*?)(?=^##? |^### |\Z)", changelog))
    cells = re.findall(r"(?m)^\|([^|\n]+)\| *[^|\s]", upgrading)
    names = [words_of(name) for cell in cells for name in re.findall(r"`(.+?)`", cell)]
    return [name for name in names if len(name.split()) > 1]


def is_among(path, names):
    """A name covers all that lies below it."""
    words = words_of(re.sub(r"^command\b", "stillhouse", path))
    return any(f" {name} " in f" {words} " for name in names)


def words_of(path):
    return " ".join(re.findall(r"[\w#/{}-]*\w}?", path))


def parse(text):
    heading, _, rest = text.partition(":")
    items = [item.strip().partition("=") for item in rest.split(", ") if item]
    return heading, {name: kinds.split("|") for name, _, kinds in items}


def faults_of(verb, then, now):
    if verb == "requires":
        return {name: f"{name} is newly required" for name in now if name not in then}
    faults = {}
    for name, kinds in then.items():
        if name not in now:
            faults[name] = f"{name} is gone"
        elif not (covers(kinds, now[name]) if verb == "gives" else covers(now[name], kinds)):
            faults[name] = f"{typed(name, kinds)} became {'|'.join(now[name])}"
    return faults


def covers(wide, narrow):
    def widened(kind):
        return re.sub(r'^".*"', "string", kind).replace("integer", "number")

    return "any" in wide or all(kind in wide or widened(kind) in wide for kind in narrow)


# JSON schemas


@dataclasses.dataclass
class Shape:
    schema: Any
    document: Any
    """What `$ref` points into."""
    followed: tuple = ()

    @classmethod
    def of(cls, annotation, mode):
        schema = TypeAdapter(annotation).json_schema(mode=mode)
        return cls(schema, schema)

    def at(self, schema):
        return Shape(schema if isinstance(schema, dict) else {}, self.document, self.followed)

    def leaves(self, suffix=""):
        """What is left once references, unions, lists and mappings are opened."""
        schema = self.schema
        alternatives = schema.get("anyOf") or schema.get("oneOf")
        if "$ref" in schema:
            yield from self._referred(schema["$ref"], suffix)
        elif alternatives:
            for alternative in alternatives:
                yield from self.at(alternative).leaves(suffix)
        elif schema.get("type") == "array":
            for item in schema.get("prefixItems", [schema.get("items")]):
                yield from self.at(item).leaves(f"{suffix}[]")
        elif schema.get("additionalProperties") and "properties" not in schema:
            yield from self.at(schema["additionalProperties"]).leaves(suffix + "{}")
        else:
            yield suffix, self

    def _referred(self, reference, suffix):
        if reference in self.followed:  # It holds itself, and its fields are listed further up.
            return self.at({"type": "object"}).leaves(suffix)
        target = self.document
        for key in reference.split("/")[1:]:
            target = target[key]
        return Shape(target, self.document, (*self.followed, reference)).leaves(suffix)

    def fields(self):
        return {name: self.at(schema) for name, schema in self.schema.get("properties", {}).items()}

    def values(self):
        values = [self.schema["const"]] if "const" in self.schema else self.schema.get("enum", ())
        return [json.dumps(value) for value in values]

    def types(self):
        return {leaf.schema.get("type", "any") + suffix for suffix, leaf in self.leaves()}

    def accepted(self):
        return {kind + suffix for suffix, leaf in self.leaves() for kind in leaf.values() or leaf.types()}


def input_lines(subject, shape):
    for suffix, leaf in shape.leaves():
        if "properties" in leaf.schema:
            fields = leaf.fields()
            yield line(subject + suffix, "takes", (typed(name, field.accepted()) for name, field in fields.items()))
            yield line(subject + suffix, "requires", leaf.schema.get("required", ()))
            for name, field in fields.items():
                yield from input_lines(f"{subject}{suffix}.{name}", field)


def output_lines(subject, shape):
    for suffix, leaf in shape.leaves():
        fields = leaf.fields()
        if fields:
            yield line(subject + suffix, "gives", (typed(name, field.types()) for name, field in fields.items()))
        for name, field in fields.items():
            yield from output_lines(f"{subject}{suffix}.{name}", field)


# Command lines


def command_lines(subject, command):
    hints = get_type_hints(command.callback) if command.callback else {}
    arguments = [item for item in command.params if item.param_type_name == "argument"]
    taken = []
    required = []
    for item in command.params:
        names = [f"#{arguments.index(item) + 1}"] if item in arguments else [*item.opts, *item.secondary_opts]
        # Typer's own flags have no annotation, and take no value.
        kinds = Shape.of(hints.get(item.name, bool), "validation").accepted() - {"null"}
        # What can be given many times can be given once.
        kinds |= {kind.removesuffix("[]") for kind in kinds}
        taken += [typed(name, kinds) for name in names]
        required += names[:1] if item.required else []
    yield line(subject, "takes", taken)
    yield line(subject, "requires", required)
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_lines(f"{subject} {name}", inner)


def adapter_parser():
    """The adapter builds its parser inside `main`, so that is stopped where it would read the arguments."""
    stopped = mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit)
    with stopped as parsing, suppress(SystemExit):
        adapter_main()
    return parsing.call_args.args[0]


def parser_lines(subject, parser):
    arguments = [action for action in parser._actions if not action.option_strings]
    taken = []
    required = []
    for action in parser._actions:
        names = action.option_strings or [f"#{arguments.index(action) + 1}"]
        kinds = [json.dumps(choice) for choice in action.choices or ()]
        taken += [typed(name, kinds or ["boolean" if action.nargs == 0 else "string"]) for name in names]
        required += names[:1] if action.required else []
        if action.nargs == argparse.PARSER:
            for name, inner in action.choices.items():
                yield from parser_lines(f"{subject} {name}", inner)
    yield line(subject, "takes", taken)
    yield line(subject, "requires", required)


# Routes and tools


def openapi():
    with TemporaryDirectory() as scratch:
        home = Home.locate(Agent.init(scratch, environment={}), {})
        return create_app(Host(home, {}, print, lambda: datetime.now(UTC)), (), "", 1).openapi()


def route_lines(document):
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            subject = f"route {method.upper()} {path}"
            scopes = [scope for scheme in route.get("security", ()) for names in scheme.values() for scope in names]
            yield line(subject, "has", [f"id {route['operationId']}", *(f"scope {scope}" for scope in scopes)])
            yield from request_lines(subject, route, document)
            yield from reply_lines(subject, route, document)


def request_lines(subject, route, document):
    taken = []
    required = ["token"] if route.get("security") else []
    for parameter in route.get("parameters", ()):
        name = f"{parameter['in']} {parameter['name']}"
        taken.append(typed(name, Shape(parameter["schema"], document).accepted()))
        required += [name] if parameter.get("required") else []
    body = route.get("requestBody", {})
    required += ["body"] if body.get("required") else []
    for media_type, content in body.get("content", {}).items():
        shape = Shape(content.get("schema", {}), document)
        taken.append(typed(f"body {media_type}", shape.accepted()))
        yield from input_lines(f"{subject} body", shape)
    if taken:
        yield line(subject, "takes", taken)
    yield line(subject, "requires", required)


def reply_lines(subject, route, document):
    replies = []
    for status, reply in route["responses"].items():
        if status.startswith("2"):
            replies += [] if reply.get("content") else [status]
            for media_type, content in reply.get("content", {}).items():
                shape = Shape(content.get("schema", {}), document)
                replies.append(typed(f"{status} {media_type}", shape.types()))
                yield from output_lines(f"{subject} reply", shape)
    yield line(subject, "gives", replies)


def tool_lines():
    # Listing the tools calls none, so they need no way to connect.
    for tool in asyncio.run(create_server(None).list_tools()):
        yield from input_lines(f"tool {tool.name}", Shape(tool.input_schema, tool.input_schema))
        yield from output_lines(f"tool {tool.name} reply", Shape(tool.output_schema or {}, tool.output_schema))


# Python


def module_lines(module):
    yield line(f"python {module.__name__}", "has", module.__all__)
    public = {getattr(source, name): name for source in (stillhouse, backend) for name in source.__all__}
    for name in module.__all__:
        subject = f"python {module.__name__}.{name}"
        member = getattr(module, name)
        if inspect.isclass(member) and issubclass(member, Exception):
            bases = [base for base in member.__mro__[1:-2] if base in public or base.__module__ == "builtins"]
            yield line(subject, "has", (f"base {public.get(base, base.__name__)}" for base in bases))
        elif is_record(member):
            # A backend both builds these and reads them.
            yield from input_lines(subject, Shape.of(member, "validation"))
            yield from output_lines(subject, Shape.of(member, "serialization"))
            yield from attribute_lines(subject, member, with_methods=True)


def class_lines(cls):
    subject = f"python {cls.__name__}"
    methods = members_of(cls)
    yield line(subject, "has", [*methods, *(name for name in ("__enter__", "__exit__") if hasattr(cls, name))])
    for name, method in methods.items():
        yield from member_lines(f"{subject}.{name}", method, ())


def members_of(cls):
    """Its public properties and methods, without those that it has from a library."""
    own = [base for base in reversed(cls.__mro__) if base not in BaseModel.__mro__]
    kinds = (property, cached_property, classmethod, staticmethod)
    return {
        name: member
        for base in own
        for name, member in vars(base).items()
        if not name.startswith(("_", "model_")) and (isinstance(member, kinds) or inspect.isfunction(member))
    }


def properties_of(cls):
    return {name: member for name, member in members_of(cls).items() if isinstance(member, property | cached_property)}


def member_lines(subject, member, followed):
    if isinstance(member, property | cached_property):
        function = member.fget if isinstance(member, property) else member.func
    else:
        function = getattr(member, "__func__", member)
        yield from signature_lines(subject, member, function)
        subject += "()"
    result = get_type_hints(function).get("return", Any)
    if result in (Self, type(None)):
        return
    # Only the results of Agent's own methods are printed as JSON.
    if not followed:
        shape = Shape.of(result, "serialization")
        yield line(subject, "gives", [typed("result", shape.types())])
        yield from output_lines(subject, shape)
    yield from attribute_lines(subject, result, followed)


def signature_lines(subject, member, function):
    parameters = list(inspect.signature(function).parameters.values())
    hints = get_type_hints(function)
    taken = ["no instance"] if isinstance(member, classmethod | staticmethod) else []
    required = []
    for position, parameter in enumerate(parameters if isinstance(member, staticmethod) else parameters[1:], 1):
        if parameter.kind is parameter.VAR_POSITIONAL:
            taken.append(f"#{position} onwards")
        elif parameter.kind is parameter.VAR_KEYWORD:
            taken.append("any keyword")
        else:
            if parameter.kind is not parameter.KEYWORD_ONLY:
                taken.append(f"#{position} {parameter.name}")
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                taken.append(typed(parameter.name, choices_in(hints.get(parameter.name)) or ["any"]))
            required += [parameter.name] if parameter.default is parameter.empty else []
    if taken:
        yield line(subject, "takes", taken)
    yield line(subject, "requires", required)


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return [json.dumps(value) for value in get_args(annotation)]
    return [choice for inner in get_args(annotation) for choice in choices_in(inner)]


def attribute_lines(subject, annotation, followed=(), *, with_methods=False):
    """A record's fields, and its properties, which no schema shows. A result's methods are not promised."""
    for suffix, cls in records_in(annotation):
        if cls not in followed:
            fields = fields_of(cls)
            members = members_of(cls) if with_methods else properties_of(cls)
            yield line(subject + suffix, "has", [*fields, *members])
            for name, field in fields.items():
                yield from attribute_lines(f"{subject}{suffix}.{name}", field, (*followed, cls))
            for name, member in members.items():
                yield from member_lines(f"{subject}{suffix}.{name}", member, (*followed, cls))


def records_in(annotation, suffix=""):
    origin = get_origin(annotation)
    if is_record(annotation):
        yield suffix, annotation
    elif inspect.isclass(origin) and issubclass(origin, Mapping | Sequence):
        suffix += "{}" if issubclass(origin, Mapping) else "[]"
    for inner in get_args(annotation):
        yield from records_in(inner, suffix)


def is_record(cls):
    return inspect.isclass(cls) and (issubclass(cls, BaseModel) or dataclasses.is_dataclass(cls))


def fields_of(cls):
    if issubclass(cls, BaseModel):
        cls.model_rebuild()  # Until it is built, a field may be only the name of a type.
        return {name: field.annotation for name, field in cls.model_fields.items()}
    return {name: hint for name, hint in get_type_hints(cls).items() if not name.startswith("_")}


if __name__ == "__main__":
    record(RECORD, today())
