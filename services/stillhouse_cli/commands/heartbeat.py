"""The agent's self-direction: beats, goals and requests."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import FREE_TEXT, HomeOption, JsonOption, app, fail_on
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import progress_bar, quoted, sections, show, table

if TYPE_CHECKING:
    from stillhouse.heartbeat import Beat, Direction, GoalReport, Request


@app.command()
def heartbeat(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Beat once: the agent prepares what is due, or picks a goal, under a contract."""
    with opened(home) as agent, progress_bar() as progress:
        beat = agent.heartbeat(progress=progress)
    show(beat, beat_lines(beat), as_json=as_json)
    fail_on(beat.troubles())


@app.command()
def goals(
    limit: Annotated[int, typer.Option(help="The most goals and notes to show.")] = 10,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest goals and what they cost, with stressors, standing, intents, recipes and the notebook."""
    with opened(home) as agent:
        direction = agent.direction(limit=limit)
    show(direction, _direction_lines(direction), as_json=as_json)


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
    show(direction, [_standing_line(direction)], as_json=as_json)


def beat_lines(beat: "Beat") -> Iterator[str]:
    if beat.goal:
        yield f"On offer: {', '.join(kind.replace('_', ' ') for kind in beat.offered)}."
        yield from _goal_lines(beat.goal)
        for number, step in enumerate(beat.goal.steps, 1):
            yield f"  {number}. {step.action}{'' if step.result else ' came to nothing'}"
            yield from quoted(step.result, "     ")
        if beat.goal.outcome == "waiting" or beat.goal.escalations:
            yield "See `stillhouse requests` and `stillhouse proposals`."
    else:
        yield f"Idle. {beat.idle}"
    yield from (f"It ran {kind}." for kind in beat.learning_runs)


def _goal_lines(goal: "GoalReport") -> Iterator[str]:
    spent = [f"{goal.tokens + goal.learning_tokens:,} tokens", f"{goal.seconds:.0f} s"]
    if goal.cost:
        spent.append(f"cost {goal.cost:.4f}")
    if goal.tokens_per_minute:
        spent.append(f"{goal.tokens_per_minute:,} tokens a minute")
    if goal.escalations:
        spent.append(f"{goal.escalations} escalation(s)")
    limit = f" ({goal.limit.replace('_', ' ')})" if goal.limit else ""
    yield f"{goal.id}  {goal.at:%Y-%m-%d %H:%M}  {goal.outcome}{limit}. {goal.note}"
    yield from quoted(goal.title, "  ")
    yield f"  {', '.join(spent)}{f'; {goal.run_id}' if goal.run_id else ''}"


def _standing_line(direction: "Direction") -> str:
    window = direction.window
    until = f"a window is open until {window.ends_at.astimezone():%H:%M}" if window else "no window is open"
    return f"{direction.standing} of 100, {direction.tier}, as a {direction.posture}; {until}."


def _direction_lines(direction: "Direction") -> Iterator[str]:
    last = f"last at {direction.last_beat:%Y-%m-%d %H:%M} UTC" if direction.last_beat else "it has never beaten"
    cost = f", cost {direction.cost_today:.4f}" if direction.cost_today else ""
    yield from table(
        {
            "Heartbeat": f"{'on the schedule' if direction.enabled else 'only by command'}; {last}",
            "Standing": _standing_line(direction),
            "It may": ", ".join(name.replace("_", " ") for name in direction.capabilities),
            "Load": f"{direction.load:.1f}, {direction.level}",
            "Today": f"{direction.tokens_today:,} of {direction.daily_tokens:,} tokens{cost}",
            "Requests": f"{direction.requests} waiting",
        }
    )
    groups = {
        "Stressors": [f"{s.kind.replace('_', ' ')} {s.weight:.1f}: {s.measured}" for s in direction.stressors],
        "Goals": [line for goal in direction.goals for line in _goal_lines(goal)],
        "Long-term goals": direction.long_term_goals,
        "Intents": [f"until {item.lapses_at:%Y-%m-%d}: {item.text}" for item in direction.intents],
        "Open questions": [line for item in direction.questions for line in quoted(item.text)],
        "Recipes": [f"{item.name}: {item.uses} use(s), {item.successes} fruitful" for item in direction.recipes],
        "Peers": [f"{item.id}: {item.helpful} helpful, {item.unhelpful} not" for item in direction.opinions],
        "Notebook": [line for item in direction.notes for line in (f"{item.at:%Y-%m-%d}", *quoted(item.text))],
    }
    yield from sections(groups)


def request_lines(request: "Request") -> Iterator[str]:
    touched = " Outsiders' words were in its prompt." if request.outside else ""
    status = f"{request.kind}, {request.status}.{touched} {request.note}".strip()
    yield f"{request.id}  {request.at:%Y-%m-%d %H:%M}  {status}"
    yield from quoted(request.text, "  ")
    if request.setting:
        yield f"  It would set {request.setting}"
    for effect in request.effects:
        yield f"  It would {effect.capability.replace('_', ' ')} {effect.target}".rstrip()
        yield from quoted(effect.text, "    ")
    if request.answer:
        yield from ("  Your answer", *quoted(request.answer, "  "))
    elif request.status == "open" and request.needs_approval:
        yield f"  stillhouse approve {request.id}\n  stillhouse reject {request.id} --reason TEXT"
    elif request.status == "open":
        yield f"  stillhouse answer {request.id}{'' if request.kind == 'notice' else ' TEXT'}"
