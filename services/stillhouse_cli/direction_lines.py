"""Goals, requests and standing, as lines for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillhouse_cli.terminal import quoted, table

if TYPE_CHECKING:
    from stillhouse.heartbeat import Beat, Direction, GoalReport, Request


def beat_lines(beat: "Beat") -> Iterator[str]:
    if beat.goal:
        yield f"On offer: {', '.join(kind.replace('_', ' ') for kind in beat.offered)}."
        yield from goal_lines(beat.goal)
        for number, step in enumerate(beat.goal.steps, 1):
            yield f"  {number}. {step.action}{'' if step.result else ' came to nothing'}"
            yield from quoted(step.result, "     ")
        if beat.goal.outcome == "waiting" or beat.goal.escalations:
            yield "See `stillhouse requests` and `stillhouse proposals`."
    else:
        yield f"Idle. {beat.idle}"
    yield from (f"It ran {kind}." for kind in beat.learning_runs)


def goal_lines(goal: "GoalReport") -> Iterator[str]:
    spent = [f"{goal.tokens + goal.learning_tokens:,} tokens", f"{goal.seconds:.0f} s"]
    spent += [f"cost {goal.cost:.4f}"] if goal.cost else []
    spent += [f"{goal.tokens_per_minute:,} tokens a minute"] if goal.tokens_per_minute else []
    spent += [f"{goal.escalations} escalation(s)"] if goal.escalations else []
    limit = f" ({goal.limit.replace('_', ' ')})" if goal.limit else ""
    yield f"{goal.id}  {goal.at:%Y-%m-%d %H:%M}  {goal.outcome}{limit}. {goal.note}"
    yield from quoted(goal.title, "  ")
    yield f"  {', '.join(spent)}{f'; {goal.run_id}' if goal.run_id else ''}"


def standing_line(direction: "Direction") -> str:
    window = direction.window
    until = f"a window is open until {window.ends_at.astimezone():%H:%M}" if window else "no window is open"
    return f"{direction.standing} of 100, {direction.tier}, as a {direction.posture}; {until}."


def direction_lines(direction: "Direction") -> Iterator[str]:
    last = f"last at {direction.last_beat:%Y-%m-%d %H:%M} UTC" if direction.last_beat else "it has never beaten"
    cost = f", cost {direction.cost_today:.4f}" if direction.cost_today else ""
    yield from table(
        {
            "Heartbeat": f"{'on the schedule' if direction.enabled else 'only by command'}; {last}",
            "Standing": standing_line(direction),
            "It may": ", ".join(name.replace("_", " ") for name in direction.capabilities),
            "Load": f"{direction.load:.1f}, {direction.level}",
            "Today": f"{direction.tokens_today:,} of {direction.daily_tokens:,} tokens{cost}",
            "Requests": f"{direction.requests} waiting",
        }
    )
    groups = {
        "Stressors": [f"{s.kind.replace('_', ' ')} {s.weight:.1f}: {s.measured}" for s in direction.stressors],
        "Goals": [line for goal in direction.goals for line in goal_lines(goal)],
        "Long-term goals": direction.long_term_goals,
        "Intents": [
            f"{f'weak, until {item.lapses_at:%Y-%m-%d}' if item.lapses_at else 'scheduled'}: {item.text}"
            for item in direction.intents
        ],
        "Open questions": [line for item in direction.questions for line in quoted(item.text)],
        "Recipes": [f"{item.name}: {item.uses} use(s), {item.successes} fruitful" for item in direction.recipes],
        "Peers": [f"{item.id}: {item.helpful} helpful, {item.unhelpful} not" for item in direction.opinions],
        "Notebook": [line for item in direction.notes for line in (f"{item.at:%Y-%m-%d}", *quoted(item.text))],
    }
    for title, lines in groups.items():
        yield from (f"\n{title}", *(f"  {line}" for line in lines)) if lines else ()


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
