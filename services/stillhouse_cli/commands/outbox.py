"""Watching and holding outward action. Drafts are decided with the commands in `review`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, quoted, show, table, warn

if TYPE_CHECKING:
    from stillhouse.outbox import Activity, Draft, DraftInContext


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
    show(drafts, [line for draft in drafts for line in _draft_lines(draft)] or ["There are none."], as_json=as_json)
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


def draft_line(draft: "Draft") -> str:
    from stillhouse.memory import author_name, shown_name

    author = shown_name(author_name(draft.target.author))
    community = draft.target.community or "the default community"
    what = {"post": f"post in {community}", "follow": f"follow {author}", "reply": f"reply to {author}"}.get(
        draft.kind, f"{draft.kind} on {author}'s post"
    )
    return f"{draft.id}  {draft.status:<9}  {what}. {draft.note}".strip()


def _draft_lines(draft: "Draft") -> Iterator[str]:
    yield draft_line(draft)
    yield from quoted(draft.whole, "  ")


def context_lines(draft: "DraftInContext") -> Iterator[str]:
    from stillhouse.outbox import EXPLANATIONS

    reception = draft.reception
    rows = {
        "Drafted": f"{draft.created_at:%Y-%m-%d %H:%M} UTC, at the level {draft.autonomy}",
        "Skills": ", ".join(draft.skills),
        "Recalled": ", ".join(draft.recalled),
        "Uncorroborated": ", ".join(draft.uncorroborated),
        "Filters": " ".join(EXPLANATIONS[name] for name in draft.objections),
        "Sameness": "" if draft.sameness is None else f"{draft.sameness:.2f}",
        "Received": f"score {reception.score}, {reception.replies} replies"
        if reception and reception.score is not None
        else "",
    }
    yield from (draft_line(draft), *table({name: value for name, value in rows.items() if value}))
    for passage in draft.answers:
        yield from (f"\nAn outsider's {passage.role}", *quoted(passage.text, "  "))
    if draft.text:
        yield from (f"\n{'Your' if draft.edited else 'The agent’s'} {draft.kind}", *quoted(draft.whole, "  "))
    if draft.status == "waiting":
        yield f"\nstillhouse approve {draft.id}\nstillhouse reject {draft.id} --reason TEXT"


def activity_lines(activity: "Activity") -> Iterator[str]:
    groups: dict[str, dict[str, int]] = {}
    for name, count in activity.counts.items():
        group, _, rest = name.partition(".")
        if rest:
            groups.setdefault(group.capitalize(), {})[rest] = count
    if not groups:
        yield "Nothing was read."
    yield from table({group: listed(counts) for group, counts in groups.items()})
    yield from attention_lines(activity)


def attention_lines(activity: "Activity") -> Iterator[str]:
    if activity.paused:
        yield f"Outward action is PAUSED. {activity.paused} `stillhouse resume` lifts that."
    waiting = activity.outbox.get("waiting")
    if waiting:
        yield f"{waiting} draft(s) wait for you: `stillhouse outbox`."
    unknown = activity.outbox.get("unknown")
    if unknown:
        yield f"It is not known whether {unknown} action(s) arrived. They will not be sent again: `stillhouse outbox`."
