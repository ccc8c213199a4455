"""Commands that add to memory and look into it."""

from typing import Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, opened
from stillhouse_cli.lines import pattern_lines
from stillhouse_cli.terminal import show, warn

NOISE_LINES = 50


@app.command(context_settings=FREE_TEXT)
def search(
    query: Annotated[str, typer.Argument(help="A word, a question or a whole text.")],
    limit: Annotated[int, typer.Option(help="The most patterns to show.")] = 10,
    view: Annotated[str | None, typer.Option(help="Only patterns in this view.")] = None,
    entity: Annotated[str | None, typer.Option(help="Only patterns about this person, thing or relation.")] = None,
    as_of: Annotated[str | None, typer.Option(metavar="DATE", help="What held then.")] = None,
    known_by: Annotated[
        str | None, typer.Option(metavar="DATE", help="Use only what had been learned by then.")
    ] = None,
    archived: Annotated[bool, typer.Option("--archived", help="Search the faded patterns instead.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find patterns by meaning and by keyword."""
    with opened(home) as agent:
        hits = agent.search(
            query, limit=limit, view=view, entity=entity, as_of=as_of, known_by=known_by, archived=archived
        )
    show(hits, (line for hit in hits for line in pattern_lines(hit, f"{hit.score:.2f}  ")), as_json=as_json)
    if not hits and not as_json:
        warn("No pattern matches.")


@app.command(context_settings=FREE_TEXT)
def remember(
    text: Annotated[str, typer.Argument(help="The note, in your own words.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Store a note of yours as a pattern."""
    with opened(home) as agent:
        note = agent.remember(text)
    lines = [f"Remembered as {note.id}."]
    if note.successor:
        lines.append(f"It was judged a rewording of {note.successor}. To keep both: `stillhouse reinstate {note.id}`.")
    lines += [f"It replaces {old}. To keep both: `stillhouse reinstate {old}`." for old in note.replaces]
    show(note, lines, as_json=as_json)


@app.command()
def views(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show each view's pass rate, and the spread of the patterns' scores."""
    with opened(home) as agent:
        reports = agent.views()
    lines = [f"{'View':<18}{'Pass':>8}{'Rate':>7}{'Threshold':>11}    Min    P10 Median    P90    Max"]
    lines += [
        f"{view.name:<18}{view.passed:>8,}{view.pass_rate:>7.0%}{view.threshold:>11.1f}"
        + "".join(f"{score:>7.1f}" for score in view.spread.values())
        for view in reports
    ]
    show(reports, lines, as_json=as_json)


@app.command()
def noise(
    admit: Annotated[str | None, typer.Option(metavar="ID", help="Let this episode through, for good.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the episodes that the noise gate has set aside."""
    with opened(home) as agent:
        if admit:
            agent.admit(admit)
            warn(f"The next `stillhouse distill` reads {admit}.")
        pile = agent.noise()
        total = agent.status().episodes
    lines = [f"{item.id}  {item.at:%Y-%m-%d %H:%M}  score {item.noise_score:.1f}" for item in pile[:NOISE_LINES]]
    lines.append(f"{len(pile):,} of {total:,} episodes are set aside. `stillhouse why ID --raw` shows one.")
    show(pile, lines, as_json=as_json)
