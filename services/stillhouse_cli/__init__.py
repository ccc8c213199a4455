"""The `stillhouse` command. The library is imported only inside commands, so that `--help` answers at once."""

from stillhouse_cli import home_commands, memory_commands  # noqa: F401  (Importing them registers the commands.)
from stillhouse_cli.app import app


def main() -> None:
    app(prog_name="stillhouse")
