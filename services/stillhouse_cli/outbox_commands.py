"""Commands with which the owner watches and holds outward action. `approve`, `reject` and `show` take drafts too."""

from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, opened
from stillhouse_cli.outbox_lines import attention_lines, draft_lines
from stillhouse_cli.terminal import listed, show, warn

STATUSES = "open, all, waiting, released, sending, published, rejected, blocked, expired, failed or unknown."


@app.command()
def outbox(
    status: Annotated[str, typer.Option(help=STATUSES)] = "open",
    limit: Annotated[int, typer.Option(help="The most to show.")] = 100,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the comments, posts, votes and follows that have yet to go out."""
    with opened(home) as agent:
        drafts = agent.outbox(status=status, limit=limit)
        activity = agent.status().activity
    show(drafts, [line for draft in drafts for line in draft_lines(draft)] or ["There are none."], as_json=as_json)
    if as_json:
        return
    stopped = {name: n for name, n in activity.outbox.items() if name in ("blocked", "expired", "failed")}
    if stopped:
        warn(f"In the last week: {listed(stopped)}. --status lists them.")
    if activity.paused:
        warn(next(attention_lines(activity)))
    if any(draft.status == "waiting" for draft in drafts):
        warn("`stillhouse show ID` has what a draft answers. `approve` and `reject` take several ids.")


@app.command()
def pause(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Stop all outward action, until `resume`."""
    with opened(home) as agent:
        activity = agent.pause()
    show(activity, attention_lines(activity), as_json=as_json)


@app.command()
def resume(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Let outward action go on."""
    with opened(home) as agent:
        activity = agent.resume()
    show(activity, ["Outward action may go on.", *attention_lines(activity)], as_json=as_json)


@app.command()
def report(
    day: Annotated[str | None, typer.Option(metavar="DATE", help="Default: today.")] = None,
    weekly: Annotated[bool, typer.Option("--weekly", help="The week up to it, with knowledge and character.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report on actions, reception, the gates, sameness and tokens, in Markdown."""
    from stillhouse.search import moment

    with opened(home) as agent:
        when = moment(day)
        written = agent.report(day=when and when.date(), weekly=weekly)
    show(written, [written.markdown.rstrip()], as_json=as_json)
    if not as_json:
        warn(f"It is saved in the home as {written.path}.")
