"""What every command shares: its options, its place in `--help`, and how it reports a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer.core import TyperGroup

from stillhouse_cli.terminal import warn

# A command that is not named here comes last.
HELP_ORDER = """
    ask feedback chat
    heartbeat goals requests answer window society
    proposals show approve reject history rollback persona
    distill runs replay
    insight skill-reflect rules-distill distill-identity amend-constitution stocktake cycle
    init doctor status verify reindex
    import backup restore export erase
    meditate fork dialogue compare
    mcp
    search remember views noise
    register solve run
    outbox pause resume report
    serve console worker token
    why vouch retract reinstate revoke
"""


class _Commands(TyperGroup):
    def list_commands(self, ctx: object) -> list[str]:
        order = HELP_ORDER.split()
        return sorted(self.commands, key=lambda name: order.index(name) if name in order else len(order))


app = typer.Typer(
    cls=_Commands,
    help="An agent that distills its own experience on a local model, and changes only with your approval.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="The home. Default: STILLHOUSE_HOME, or ~/.stillhouse.")
]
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
