"""Commands that make, fill and check a home."""

import os
from contextlib import closing
from typing import Annotated

import typer

from stillhouse.opening import open_workspace
from stillhouse_cli.app import HomeOption, JsonOption, app, expected_failures, fail, opened, server_for, shared
from stillhouse_cli.outbox_lines import attention_lines
from stillhouse_cli.score_lines import score_lines
from stillhouse_cli.terminal import listed, progress_bar, show, table, warn


@app.command()
def init(
    template: Annotated[str | None, typer.Option(help="A character's name or folder. Default: contemplative.")] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a home: settings, prompts and a character. Files that exist are kept."""
    from stillhouse import Agent

    with expected_failures():
        root = Agent.init(home, template=template, notify=warn)
    lines = [
        f"The home is ready at {root}.",
        "Next: `stillhouse doctor`, `stillhouse import PATH`, `stillhouse distill`.",
    ]
    show({"home": root}, lines, as_json=as_json)


@app.command()
def doctor(
    model: Annotated[bool, typer.Option("--model", help="Score the chat model instead. It takes minutes.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the home, Ollama, the models and the memory, and say how to mend each fault."""
    from stillhouse.health import examine
    from stillhouse.store import Home, utc_now

    if model:
        from stillhouse.exam import score_model

        with expected_failures(), server_for(home) as server, progress_bar() as progress:
            if server:
                score = server.score_model(progress=progress)
            else:
                with closing(open_workspace(Home.locate(home, os.environ), os.environ, warn, utc_now)) as workspace:
                    score = score_model(workspace, progress)
        show(score, score_lines(score), as_json=as_json)
        return
    with expected_failures(), server_for(home) as server:
        findings = server.doctor() if server else examine(Home.locate(home, os.environ), os.environ, shared())
    problems = sum(finding.level == "problem" for finding in findings)
    lines = (f"{finding.level:<8} {finding.subject:<11} {finding.message}" for finding in findings)
    show({"ok": not problems, "findings": findings}, lines, as_json=as_json)
    if problems:
        fail(f"{problems} problem(s) found. Each line names its fix.")


@app.command()
def status(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show what the home holds, and how often each mechanism has fired."""
    with opened(home) as agent:
        state = agent.status()
    usable = f", {state.usable_patterns / state.patterns:.0%} usable without review" if state.patterns else ""
    waiting = f", {state.unembedded_patterns:,} waiting for a vector" if state.unembedded_patterns else ""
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
        "Events": f"{state.events:,}",
        "Patterns": f"{state.patterns:,}{usable}{waiting}",
        "To compare": f"{state.unjudged_patterns:,} pattern(s)",
        "No longer live": listed(state.past_patterns),
        "Revoked": f"{', '.join(state.revoked_authors)} ({state.ignored:,} episodes)"
        if state.revoked_authors
        else "nobody",
        "Proposals": f"{state.pending_proposals:,} waiting",
        "Requests": f"{state.pending_requests:,} waiting",
        "Outbox": listed(state.activity.outbox),
        "Last run": f"{run.id}, {run.started_at:%Y-%m-%d %H:%M} UTC, {run.status}" if run else "none",
    }
    lines = [
        *table(rows),
        *filter(None, [deployment.backend_notice, thinking.problem]),
        *deployment.problems,
        *attention_lines(state.activity),
        *(f"{count} episode(s) failed: {reason}" for reason, count in state.failures.items()),
    ]
    if state.counts:
        lines += ["", "Totals", *table({f"  {name}": f"{count:,}" for name, count in state.counts.items()})]
    show(state, lines, as_json=as_json)


@app.command()
def verify(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Look for edited, removed or reordered records in the episode log and the audit log."""
    with opened(home) as agent:
        result = agent.verify()
    intact = f"All {result.records:,} record(s) are intact. The chain's head is {result.head}."
    show(
        result,
        result.problems or [intact, f"The audit log is intact. Its head is {result.audit_head}."],
        as_json=as_json,
    )
    if not result.ok:
        fail("The state is not as it was written. Restore the files named from a backup.")


@app.command()
def reindex(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Embed every pattern again, with the embedder that is now configured."""
    with opened(home) as agent, progress_bar() as progress:
        report = agent.reindex(progress=progress)
    if report.unembedded_patterns:
        warn(f"The embedder refused {report.unembedded_patterns} pattern(s). Keywords still find them.")
    line = f"{report.patterns:,} pattern(s) now use {report.embedder} ({report.dimensions} dimensions)."
    show(report, [line], as_json=as_json)
