"""The `stillhouse` command. The library is imported only inside commands, so that `--help` answers at once."""

import gc

from stillhouse_cli import commands  # noqa: F401
from stillhouse_cli.app import app


def main() -> None:
    gc.set_threshold(50_000)  # At the default of 700, a fifth of the start goes on sweeping what imports have made.
    app(prog_name="stillhouse")
