"""Commands that need the Moltbook adapter. In Compose it has a container of its own, and the API's image lacks it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.commands.outbox import activity_lines
from stillhouse_cli.homes import adapter_folder, is_local, local_workspace, server_for
from stillhouse_cli.terminal import show, warn

if TYPE_CHECKING:
    from stillhouse.store import Autonomy


@app.command()
def register(
    name: Annotated[str | None, typer.Argument(help="The agent's name on Moltbook. It cannot be changed.")] = None,
    description: Annotated[str | None, typer.Option(help="For its public profile.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a Moltbook account and save its key. With a key already, show how the claim stands."""
    from stillhouse.outbox import note_adapter, require_no_laboratory

    with _with_adapter("register NAME"):
        from stillhouse_moltbook import account

        if not is_local(home):
            fail("The key belongs beside the adapter. Run `docker compose exec adapter stillhouse register NAME`.")
        with local_workspace(home) as workspace:
            require_no_laboratory(workspace)
        made = account.register(adapter_folder(home), os.environ, name, description or account.DESCRIPTION)
        show(made, made.lines(), as_json=as_json)
        is_claimed = made.status == "claimed"
        state = "stopped" if is_claimed else "unclaimed"
        detail = "" if is_claimed else account.UNCLAIMED
        with server_for(home) as server:
            if server:
                server.report_adapter(state, detail)
            else:
                with local_workspace(home) as workspace:
                    note_adapter(workspace, state, detail, None, leaving=True)


@app.command(context_settings=FREE_TEXT)
def solve(
    text: Annotated[str, typer.Argument(help="The challenge, as Moltbook garbled it.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try a verification challenge: the parser first, and the model if that is unsure. Nothing is sent to Moltbook."""
    from stillhouse import StillhouseError, outbox
    from stillhouse.text import well_formed

    with _with_adapter("solve TEXT"):
        from stillhouse_moltbook import solving
        from stillhouse_moltbook.errors import HomeError

        def model(story: str) -> float:
            try:
                with server_for(home) as server:
                    if server:
                        return server.solve(story).answer
                with local_workspace(home) as workspace:
                    return outbox.solve(workspace, story).answer
            except StillhouseError as error:
                warn("The parser is unsure, and the model could not help.")
                raise HomeError(str(error)) from error

        attempt = solving.solve(well_formed(text), model)
    show(attempt, [attempt.answer], as_json=as_json)
    if not as_json:
        warn(
            {"parser": "The parser is sure.", "model": "The model read it.", "guess": "It is a guess."}[attempt.solver]
        )


@app.command()
def run(
    session: Annotated[int, typer.Option(metavar="MINUTES", help="How long. 0 is one round.")] = 60,
    approve: Annotated[bool, typer.Option("--approve", help="Every action waits for you. The default.")] = False,
    guarded: Annotated[bool, typer.Option("--guarded", help="Release what passes the filters and rules.")] = False,
    auto: Annotated[bool, typer.Option("--auto", help="Release all but what the hard guards stop.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Spend a period on Moltbook: read, draft, and publish what the outbox releases."""
    from stillhouse_cli.period import spend_period

    if approve + guarded + auto > 1:
        fail("Choose one of --approve, --guarded and --auto.", 2)
    autonomy: Autonomy = "auto" if auto else "guarded" if guarded else "approve"
    with expected_failures():
        activity, trouble = spend_period(home, session, autonomy)
    show(activity, activity_lines(activity), as_json=as_json)
    if trouble:
        fail(trouble)


@contextmanager
def _with_adapter(command: str) -> Iterator[None]:
    try:
        from stillhouse_moltbook.errors import AdapterError
    except ModuleNotFoundError:
        fail(f"The adapter is in another container. Run `docker compose exec adapter stillhouse {command}`.")
    with expected_failures():
        try:
            yield
        except AdapterError as error:
            fail(str(error))
