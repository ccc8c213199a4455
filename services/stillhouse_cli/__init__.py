"""The `stillhouse` command. The library is imported only inside commands, so that `--help` answers at once."""

from stillhouse_cli import commands  # noqa: F401
from stillhouse_cli.app import app


def main() -> None:
    app(prog_name="stillhouse")
