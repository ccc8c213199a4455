"""The `stillhouse` command. The library is imported only inside commands, so that `--help` answers at once."""

# Importing these registers their commands.
from stillhouse_cli import home_commands, memory_commands, run_commands, trust_commands  # noqa: F401
from stillhouse_cli.app import app


def main() -> None:
    app(prog_name="stillhouse")
