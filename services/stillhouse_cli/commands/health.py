"""How the home and the agent are doing."""

import os
from typing import Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail
from stillhouse_cli.commands.exam import show_notes_score, show_score
from stillhouse_cli.commands.outbox import attention_lines
from stillhouse_cli.commands.review import undecided_lines
from stillhouse_cli.commands.trust import doubt_lines
from stillhouse_cli.homes import locate, opened, server_for, shared
from stillhouse_cli.terminal import listed, show, table, warn


@app.command()
def doctor(
    model: Annotated[bool, typer.Option("--model", help="Score the chat model instead. It takes minutes.")] = False,
    full: Annotated[bool, typer.Option("--full", help="As --model, on three times as many cases.")] = False,
    notes: Annotated[bool, typer.Option("--notes", help="Measure its answers on your own notes instead.")] = False,
    speed: Annotated[bool, typer.Option("--speed", help="Time the chat model instead.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the home, Ollama, the models and the memory, and say how to mend each fault."""
    from stillhouse.health import Part, examine

    if notes + speed + (model or full) > 1:
        fail("--notes, --speed and --model are separate runs. Give one of them.")
    if notes:
        show_notes_score(home, as_json=as_json)
        return
    if model or full:
        show_score(home, full=full, as_json=as_json)
        return
    findings = []
    part: Part | None = "speed" if speed else None
    with expected_failures(), server_for(home) as server:
        for finding in server.doctor(part) if server else examine(locate(home), os.environ, shared(), part):
            findings.append(finding)
            if not as_json:
                show(finding, [f"{finding.level:<8} {finding.subject:<11} {finding.message}"], as_json=False)
    problems = sum(finding.level == "problem" for finding in findings)
    show({"ok": not problems, "findings": findings}, [], as_json=as_json)
    if problems:
        fail(f"{problems} problem(s) found. Each line names its fix.")


@app.command()
def status(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show what the home holds, and how often each mechanism has fired."""
    with opened(home) as agent:
        state = agent.status()
    usable = f", {state.usable_patterns / state.patterns:.0%} usable without review" if state.patterns else ""
    waiting = f", {state.unembedded_patterns:,} waiting for a vector" if state.unembedded_patterns else ""
    revoked = f"{', '.join(state.revoked_authors)} ({state.ignored:,} episodes)"
    run = state.last_run
    deployment = state.deployment
    adapter = state.deployment.adapter
    thinking = state.contemplation
    rows = {
        "Home": state.home,
        "Variant": deployment.variant + (", a laboratory" if deployment.laboratory else ""),
        "Steps": "in this process" if deployment.workers is None else f"{deployment.workers} worker(s)",
        "Index": deployment.index,
        "Adapter": f"{adapter.state}. {adapter.detail}" if adapter else "none",
        "Models": f"{state.model} (through {deployment.backend}) and {state.embedder}",
        "Thoughts": f"{thinking.queue_size:,} queued; contemplation is {'running' if thinking.running else 'stopped'}",
        "Episodes": f"{state.episodes:,} ({state.undistilled:,} undistilled, {state.noise:,} noise)",
        "To embed": f"{state.unembedded_excerpts:,} excerpt(s)",
        "Events": f"{state.events:,}",
        "Patterns": f"{state.patterns:,}{usable}{waiting}",
        "To compare": f"{state.unjudged_patterns:,} pattern(s)",
        "No longer live": listed(state.past_patterns),
        "Revoked": revoked if state.revoked_authors else "nobody",
        "Proposals": f"{state.pending_proposals:,} waiting",
        "Requests": f"{state.pending_requests:,} waiting",
        "Outbox": listed(state.activity.outbox),
        "Last run": f"{run.id}, {run.started_at:%Y-%m-%d %H:%M} UTC, {run.status}" if run else "none",
    }
    if not state.is_on_moltbook:
        del rows["Adapter"], rows["Outbox"]
    lines = [
        *table(rows),
        *filter(None, [deployment.backend_notice, state.model_notice, thinking.problem]),
        *(line for doubt in state.doubts for line in doubt_lines(doubt)),
        *undecided_lines(state.undecided_files),
        *deployment.problems,
        *deployment.silent_calls,
        *attention_lines(state.activity),
        *(f"{count} episode(s) failed: {reason}" for reason, count in state.failures.items()),
    ]
    if state.counts:
        lines += ["", "Totals", *table({f"  {name}": f"{count:,}" for name, count in state.counts.items()})]
    show(state, lines, as_json=as_json)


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
