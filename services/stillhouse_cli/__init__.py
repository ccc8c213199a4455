"""The `stillhouse` command. The library is imported only inside commands, so that `--help` answers at once."""

# Importing these registers their commands.
from stillhouse_cli import (  # noqa: F401
    chat_commands,
    direction_commands,
    gate_commands,
    growth_commands,
    home_commands,
    import_commands,
    keeping_commands,
    laboratory_commands,
    mcp_commands,
    memory_commands,
    moltbook_commands,
    outbox_commands,
    run_commands,
    server_commands,
    trust_commands,
)
from stillhouse_cli.app import app


def main() -> None:
    app(prog_name="stillhouse")
