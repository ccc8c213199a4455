"""`make reference`: writes the manual's reference pages from the code. A test checks that they are current."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import UnionType
from typing import Annotated, Any, Literal, Self, Union, get_args, get_origin

import typer
from pydantic import BaseModel

from stillhouse import Agent
from stillhouse.hosting.host import Host
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse.store.settings import Settings, setting_names, settings_file
from stillhouse.text.clean import one_line
from stillhouse_api.app import create_app
from stillhouse_api.guard import PREFIX
from stillhouse_cli.app import app
from stillhouse_cli.overview import ENTRIES, GROUPS

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by `make reference`. Edit the code instead. -->"

CLI_OPENING = """\
Each command takes `--home DIR` and `--json` after its name. Results go to stdout; progress, notices and errors go to
stderr. An expected failure is one message with its fix, and a non-zero exit. `stillhouse --install-completion` adds
completion to your shell. [Deployment](deployment.md#commands) has each command's form in Compose."""

SETTINGS_OPENING = """\
These are all the settings of `stillhouse.toml`, at their defaults. Add a line to your file under the same heading.
[Configuration](configuration.md) has the environment's variables."""

HTTP_OPENING = f"""\
The routes are under `{PREFIX}`, and need `Authorization: Bearer TOKEN`. [Connecting](connecting.md#the-api)
has the tokens, paging and errors, and `/openapi.json` every type. A field in **bold** is required."""

PYTHON_OPENING = """\
All that the commands do to one home, a program can do with `Agent`:

```python
from stillhouse import Agent

with Agent.open(Agent.init("my-home")) as agent:
    agent.import_paths("deploy/sample-episodes.jsonl")
    answer = agent.ask("How do I know that a backup works?", on_words=lambda words: print(words, end=""))
    agent.feedback(answer.id, good=True)
    print(agent.distill().patterns_added)
    for proposal in agent.grow("insight").proposals:
        print(agent.proposal(proposal.id).diff)
```

`Agent` and `StillhouseError` are the public names, with the fields of what `Agent`'s methods return. Those fields are
also what `--json` prints. [The names for a backend](configuration.md#a-backend-from-another-package) are public too.
Every other module is internal, and so are the records' class names. `Agent` runs steps in its own process, whatever
`REDIS_URL` says."""


def pages() -> dict[Path, str]:
    written = {"cli.md": _cli(), "http.md": _http(), "python.md": _python(), "settings.md": _settings()}
    return {DOCS / name: "\n".join(lines) + "\n" for name, lines in written.items()}


def _settings() -> Iterator[str]:
    listed = settings_file(Settings(), setting_names()).replace("\n# ", "\n").split("\n\n", 1)[1]
    yield from (GENERATED, "# Settings", "", SETTINGS_OPENING, "", "```toml", f"{listed}```")


def _cli() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    yield from (GENERATED, "# Commands", "", CLI_OPENING)
    yield from ("", "| Task | Commands |", "|---|---|")
    for task, entries in GROUPS.items():
        yield _row(task, ", ".join(f"[{entry.command}](#{entry.command})" for entry in entries))
    for name, command in sorted(group.commands.items()):
        yield from (
            "",
            f"## {name}",
            "",
            one_line(command.help),
            "",
            "```sh",
            f"stillhouse {ENTRIES[name].example}",
            "```",
        )
        rows = [_parameter(item, command) for item in command.params if item.name not in ("home", "as_json")]
        yield from ("", "| Takes | |", "|---|---|", *rows) if rows else ()


def _parameter(item: Any, command: Any) -> str:
    usage, explanation = item.get_help_record(typer.Context(command))
    if item.param_type_name == "argument":
        usage = usage.split()[0].upper()
    return _row(f"`{usage}`", one_line(explanation))


def _http() -> Iterator[str]:
    with TemporaryDirectory() as scratch:
        home = Home.locate(Agent.init(scratch, environment={}), {})
        schema = create_app(Host(home, {}, print, utc_now), (), "", 1).openapi()
    by_tag: dict[str, list[str]] = {}
    for path, methods in schema["paths"].items():
        for method, route in methods.items() if path.startswith(PREFIX) else ():
            [[tokens]] = (scheme.values() for scheme in route["security"])
            takes = ", ".join(_fields(route, schema["components"]["schemas"]))
            name = f"`{method.upper()} {path.removeprefix(PREFIX)}`"
            row = _row(name, ", ".join(tokens), takes, one_line(route["description"]))
            by_tag.setdefault(route["tags"][0], []).append(row)
    yield from (GENERATED, "# HTTP routes", "", HTTP_OPENING)
    for tag, rows in by_tag.items():
        yield from ("", f"## {tag.capitalize()}", "", "| Route | Tokens | Takes | Does |", "|---|---|---|---|", *rows)


def _fields(route: Any, types: Any) -> Iterator[str]:
    def marked(name: str, is_required: bool) -> str:
        return f"**`{name}`**" if is_required else f"`{name}`"

    yield from (marked(f"?{it['name']}", it["required"]) for it in route.get("parameters", ()) if it["in"] == "query")
    for kind, content in route.get("requestBody", {}).get("content", {}).items():
        if kind != "application/json":
            yield "a file"
            continue
        shape = next(it for it in content["schema"].get("anyOf", [content["schema"]]) if "$ref" in it)
        body = types[shape["$ref"].rpartition("/")[2]]
        yield from (marked(name, name in body.get("required", ())) for name in body["properties"])


def _python() -> Iterator[str]:
    yield from (GENERATED, "# Python", "", PYTHON_OPENING, "", "## Methods of `Agent`")
    returned: dict[str, type[BaseModel]] = {}
    for name in (name for name in vars(Agent) if not name.startswith("_")):
        method = getattr(Agent, name)
        signature = inspect.signature(method)
        shown = ", ".join(_arguments(signature))
        yield from (
            "",
            f"### {name}",
            "",
            "```python",
            f"{name}({shown}) -> {_named(signature.return_annotation)}",
            "```",
        )
        yield from ("", inspect.cleandoc(method.__doc__)) if method.__doc__ else ()
        _collect(signature.return_annotation, returned)
    yield from ("", "## What they return", "", "| Record | Fields |", "|---|---|")
    for name, record in sorted(returned.items()):
        fields = (f"`{field}: {_named(info.annotation)}`" for field, info in record.model_fields.items())
        yield _row(name.partition(" ")[0], ", ".join(fields))


def _arguments(signature: inspect.Signature) -> Iterator[str]:
    is_starred = False
    for item in (item for item in signature.parameters.values() if item.name != "self"):
        if item.kind is item.KEYWORD_ONLY and not is_starred:
            yield "*"
        is_starred |= item.kind in (item.KEYWORD_ONLY, item.VAR_POSITIONAL)
        is_plain = isinstance(item.default, str | int | tuple | None)  # Never the environment.
        default = "" if item.default is item.empty else f" = {repr(item.default) if is_plain else '...'}"
        yield f"{'*' * (item.kind is item.VAR_POSITIONAL)}{item.name}: {_named(item.annotation)}{default}"


def _named(annotation: Any) -> str:
    """Without modules, and the same on every version of Python."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _named(parts[0])
    if origin in (Union, UnionType, Literal):
        return " | ".join(map(repr if origin is Literal else _named, parts))
    if origin or isinstance(annotation, list):
        return f"{_named(origin) if origin else ''}[{', '.join(map(_named, parts or annotation))}]"
    special = {None: "None", type(None): "None", Ellipsis: "...", Self: "Agent"}
    return special.get(annotation) or str(getattr(annotation, "__name__", annotation))


def _collect(annotation: Any, records: dict[str, type[BaseModel]]) -> None:
    for part in get_args(annotation):
        _collect(part, records)
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        key = f"{annotation.__name__} {annotation.__module__}"
        if key not in records:
            records[key] = annotation
            for field in annotation.model_fields.values():
                _collect(field.annotation, records)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").strip() for cell in cells) + " |"


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
