import shlex

import pytest
import typer

from stillhouse_cli import app
from stillhouse_cli.overview import ENTRIES, GROUPS

COMMANDS = typer.main.get_command(app).commands


def test_every_command_is_listed_once_with_its_whole_line(cli):
    assert sorted(entry.command for entries in GROUPS.values() for entry in entries) == sorted(COMMANDS)
    rows = [line.split(maxsplit=1) for line in cli("--help").stdout.splitlines()]
    listed = [row for row in rows if len(row) == 2 and row[0] in COMMANDS]
    assert listed == [[name, entry.line] for name, entry in ENTRIES.items()]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_ends_with_an_example_that_the_command_accepts(cli, name):
    example = ENTRIES[name].example
    assert cli(name, "--help").stdout.rstrip().endswith(f"Example: stillhouse {example}")
    assert COMMANDS[name].make_context(name, shlex.split(example)[1:]).args == []
