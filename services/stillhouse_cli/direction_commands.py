"""Commands for the agent's self-direction."""

from pathlib import Path
from typing import Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, expected_failures, fail, opened
from stillhouse_cli.direction_lines import beat_lines, direction_lines, request_lines, standing_line
from stillhouse_cli.terminal import progress_bar, show


@app.command()
def heartbeat(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Beat once: the agent picks a goal or rests, and pursues it under a contract."""
    with opened(home) as agent, progress_bar() as progress:
        beat = agent.heartbeat(progress=progress)
    show(beat, beat_lines(beat), as_json=as_json)
    troubles = beat.troubles()
    if troubles:
        fail("\n".join(troubles))


@app.command()
def goals(
    limit: Annotated[int, typer.Option(help="The most goals and notes to show.")] = 10,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest goals and what they cost, with stressors, standing, intents, recipes and the notebook."""
    with opened(home) as agent:
        direction = agent.direction(limit=limit)
    show(direction, direction_lines(direction), as_json=as_json)


@app.command()
def requests(
    closed: Annotated[bool, typer.Option("--closed", help="Those that you have answered.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List what the agent has asked of you, and notices."""
    with opened(home) as agent:
        found = agent.requests(closed=closed)
    show(found, [line for request in found for line in request_lines(request)] or ["There are none."], as_json=as_json)


@app.command(context_settings=FREE_TEXT)
def answer(
    request_id: Annotated[str, typer.Argument(metavar="ID", help="From `stillhouse requests`.")],
    text: Annotated[str, typer.Argument(help="The agent reads it at a later beat.")] = "",
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Answer a request, or with no text just close it. `approve` grants one that asks for approval."""
    with opened(home) as agent:
        request = agent.answer_request(request_id, text)
    show(request, request_lines(request), as_json=as_json)


@app.command()
def window(
    minutes: Annotated[int, typer.Argument(help="How long. 0 closes it.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let low-risk outward actions go unapproved for a while. The agent needs the standing for it."""
    with opened(home) as agent:
        direction = agent.open_window(minutes)
    show(direction, [standing_line(direction)], as_json=as_json)


@app.command()
def society(
    folder: Annotated[Path, typer.Argument(help="Its homes. A new one gets a scout, an analyst and a builder.")] = Path(
        "society"
    ),
    beats: Annotated[int | None, typer.Option(min=0, help="For each member. Default: until Ctrl-C.")] = None,
    every: Annotated[
        float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="The pause when all are idle.")
    ] = 30,
    watch: Annotated[bool, typer.Option("--watch", help="Only show the monitor, for members that `serve`.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let several homes live side by side on one model, under a live monitor. New ones take --home's models."""
    from stillhouse_cli.monitor import keep_company

    with expected_failures():
        troubles = keep_company(folder, home, beats, every, watch=watch, as_json=as_json)
    if troubles:
        fail("\n".join(troubles))
