"""What every command shares: its options, its place in `--help`, and how it reports a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from stillhouse_cli.overview import ENTRIES, GROUPS
from stillhouse_cli.terminal import warn


class _Commands(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        return list(ENTRIES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        command = super().get_command(ctx, cmd_name)
        if command:
            command.short_help = ENTRIES[cmd_name].line
            command.epilog = f"\b\nExample: stillhouse {ENTRIES[cmd_name].example}"  # \b keeps it on one line.
        return command

    def format_commands(self, ctx: object, formatter: Any) -> None:
        width = max(map(len, ENTRIES))
        for task, entries in GROUPS.items():
            with formatter.section(task):
                formatter.write_dl([(entry.command.ljust(width), entry.line) for entry in entries])


app = typer.Typer(
    cls=_Commands,
    help="An agent on a local model that remembers what you tell it, and changes only with your approval.",
    epilog="New here? Begin with `stillhouse init`. `stillhouse COMMAND --help` has the flags and an example.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from stillhouse import __version__

        typer.echo(f"stillhouse {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the release.")] = False,
) -> None:
    pass


HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="The home. Default: STILLHOUSE_HOME, or ~/.stillhouse.")
]
RawOption = Annotated[bool, typer.Option("--raw", help="Show outsiders' words, as a terminal does anyway.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Apply it without asking.")]

# For commands that take free text, which may begin with a dash.
FREE_TEXT = {"ignore_unknown_options": True}


def fail(message: str, code: int = 1) -> NoReturn:
    warn(message)
    raise typer.Exit(code)


def fail_on(troubles: list[str]) -> None:
    if troubles:
        fail("\n".join(troubles))


@contextmanager
def expected_failures() -> Iterator[None]:
    from stillhouse import StillhouseError

    try:
        yield
    except StillhouseError as error:
        fail(str(error))
    except BrokenPipeError:
        raise  # The reader has gone, as `head` does. The framework exits quietly.
    except OSError as error:
        fail(f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        fail("Interrupted. What was finished is kept; run the command again to go on.", 130)
