"""The manual agrees with the product."""

import json
import re
import shlex

import pytest
import typer

from deploy import reference
from stillhouse.store.settings import Settings
from stillhouse_cli import app

PAGES = [reference.DOCS.parent / "README.md", *sorted(reference.DOCS.glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_references_are_current():
    for page, text in reference.pages().items():
        assert page.read_text() == text, "Run `make reference`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_flags_and_settings_exist(page):
    text, commands = page.read_text(), typer.main.get_command(app).commands
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        assert (linked := page.parent / target if target else page).exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"
    for name, rest in re.findall(r"(?m)(?:^|`|&& |api )stillhouse ([a-z-]+)([^`&#|\n]*)", text):
        flags = (
            {"--help", *(flag for item in commands[name].params for flag in (*item.opts, *item.secondary_opts))}
            if name[0] != "-"
            else ()
        )
        assert {word for word in shlex.split(rest) if word.startswith("--")} <= set(flags), f"{name}{rest}"
    tables = {name: type(table).model_fields for name, table in Settings()}
    for table, key in re.findall(r"`(\w+)\.(\w+)(?:`| =)", text):
        assert table not in tables or key in (*tables[table], "md", "py"), f"{table}.{key}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_snippet_for_coding_agents_covers_all_that_holds_raw_text():
    denied = json.loads((reference.DOCS / "coding-agents.settings.json").read_text())["permissions"]["deny"]
    assert {f"Read(~/.stillhouse/{folder}/**)" for folder in ("state", "backups")} <= set(denied)
    commands = typer.main.get_command(app).commands
    assert {name for rule in denied for name in re.findall(r"stillhouse ([a-z-]+)", rule)} <= commands.keys()
