"""What every command shares: its options, and how it opens a home and reports a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from stillhouse_cli.terminal import warn

if TYPE_CHECKING:
    from stillhouse import Agent

app = typer.Typer(
    help="An agent that distills its own experience into searchable knowledge, on a local model.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

HomeOption = Annotated[
    Path | None, typer.Option("--home", metavar="DIR", help="The home. Default: STILLHOUSE_HOME, or ~/.stillhouse.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# For commands that take free text, which may begin with a dash.
FREE_TEXT = {"ignore_unknown_options": True}


def fail(message: str, code: int = 1) -> NoReturn:
    warn(message)
    raise typer.Exit(code)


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


@contextmanager
def opened(home: Path | None) -> Iterator["Agent"]:
    from stillhouse import Agent

    with expected_failures(), Agent.open(home, notify=warn) as agent:
        yield agent
