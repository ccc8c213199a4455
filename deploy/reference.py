"""`make reference`: writes docs/cli.md and docs/http.md from the code. A test checks that they are current."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

from stillhouse import Agent
from stillhouse.hosting.host import Host
from stillhouse.store.home import Home
from stillhouse.store.records import utc_now
from stillhouse.text.clean import one_line
from stillhouse_api.app import create_app
from stillhouse_api.guard import PREFIX
from stillhouse_cli.app import app

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by `make reference`. Edit the code instead. -->"

CLI_OPENING = """\
Each command takes `--home DIR` and `--json` after its name. Results go to stdout; progress, notices and errors go to
stderr. An expected failure is one message with its fix, and a non-zero exit. `stillhouse --install-completion` adds
completion to your shell. [Deployment](deployment.md#commands) has each command's form in Compose."""

HTTP_OPENING = f"""\
The routes are under `{PREFIX}`, and need `Authorization: Bearer TOKEN`. [The API](api.md) has the tokens, paging and
errors, and `/openapi.json` every type. A field in **bold** is required."""


def pages() -> dict[Path, str]:
    written = {"cli.md": _cli(), "http.md": _http()}
    return {DOCS / name: "\n".join(lines) + "\n" for name, lines in written.items()}


def _cli() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    yield from (GENERATED, "# Commands", "", CLI_OPENING)
    for name, command in sorted(group.commands.items()):
        yield from ("", f"## {name}", "", one_line(command.help))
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


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|").strip() for cell in cells) + " |"


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
