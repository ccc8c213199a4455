"""Looking back: where something came from, and what each run did."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from stillhouse_cli.app import HomeOption, JsonOption, app, fail
from stillhouse_cli.commands.review import revision_line, summary_lines
from stillhouse_cli.commands.search import pattern_lines
from stillhouse_cli.homes import opened
from stillhouse_cli.terminal import listed, progress_bar, quoted, sections, show

if TYPE_CHECKING:
    from stillhouse.tracing import EpisodeOffspring, EpisodeTrace, Lineage, PatternTrace


@app.command()
def why(
    item: Annotated[str, typer.Argument(metavar="ID", help="Any id, or a skill's or rule's name.")],
    raw: Annotated[bool, typer.Option("--raw", help="Show the episodes' text. Outsiders wrote it.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Trace a pattern, proposal, skill, answer or draft down to its episodes and authors."""
    with opened(home) as agent:
        trace = agent.why(item, raw=raw)
    show(trace, _lineage_lines(trace), as_json=as_json)


@app.command()
def runs(
    limit: Annotated[int, typer.Option(help="The most runs to show.")] = 20,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the latest runs, with what they cost."""
    with opened(home) as agent:
        found = agent.runs(limit=limit)
    shown = ("episodes", "patterns_added", "model_calls", "prompt_tokens", "reply_tokens")
    lines = [
        f"{run.id}  {run.started_at:%Y-%m-%d %H:%M}  {run.kind:<18}  {run.status:<10}  "
        + listed({name: run.counts[name] for name in shown if name in run.counts})
        + (f"\n  {run.error}" if run.error else "")
        for run in found
    ]
    show(found, lines or ["No run yet. `stillhouse distill` starts one."], as_json=as_json)


@app.command()
def replay(
    run_id: Annotated[str, typer.Argument(help="From `stillhouse runs`.")],
    live: Annotated[bool, typer.Option("--live", help="Ask today's model and prompts, and show what differs.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a pipeline again from its snapshot and journal, and compare the bytes. It changes nothing."""
    with opened(home) as agent, progress_bar() as progress:
        result = agent.replay(run_id, live=live, progress=progress)
    if live:
        lines = [*(f"- {text}" for text in result.only_then), *(f"+ {text}" for text in result.only_now)]
        show(result, lines or ["Today's model and prompts give the same patterns and verdicts."], as_json=as_json)
        return
    show(result, [f"{result.matching} of {result.results} results are byte-identical."], as_json=as_json)
    if not result.identical:
        fail("The replay differs from the run, so its records or this release were altered. Run `stillhouse verify`.")


def _lineage_lines(trace: "PatternTrace | EpisodeOffspring | Lineage") -> Iterator[str]:
    from stillhouse.tracing import Lineage

    if isinstance(trace, Lineage):
        yield from _ancestry_lines(trace)
        return
    yield from _pattern_lineage(trace)
    if trace.shaped:
        yield f"\nIt shaped: {', '.join(trace.shaped)}"


def _ancestry_lines(lineage: "Lineage") -> Iterator[str]:
    groups = {
        "Revisions": list(map(revision_line, lineage.revisions)),
        "Skills": lineage.skills,
        "Proposals": [line for proposal in lineage.proposals for line in summary_lines(proposal)],
        "Patterns": [line for pattern in lineage.patterns for line in pattern_lines(pattern)],
        "Episodes": lineage.episodes,
        "Authors": lineage.authors,
    }
    yield lineage.subject
    yield from sections(groups)


def _pattern_lineage(trace: "PatternTrace | EpisodeOffspring") -> Iterator[str]:
    from stillhouse.tracing import EpisodeOffspring

    if isinstance(trace, EpisodeOffspring):
        yield from _episode_lines(trace.episode, "")
        yield "Cited by:" if trace.patterns else "No pattern cites it."
        yield from (line for pattern in trace.patterns for line in pattern_lines(pattern, "  "))
        return
    pattern = trace.pattern
    yield from pattern_lines(pattern)
    until = f" until {pattern.valid_until:%Y-%m-%d %H:%M}" if pattern.valid_until else ""
    strength = "It does not fade" if pattern.strength is None else f"Strength {pattern.strength:.2f}"
    yield f"\nHeld from {pattern.valid_from:%Y-%m-%d %H:%M}{until} (UTC). {strength}."
    if pattern.entities:
        yield "Concerns: " + ", ".join(f"{entity.name} ({entity.kind})" for entity in pattern.entities)
    yield "\nHistory"
    events = [(decision.at, f"the owner chose: {decision.action}") for decision in trace.decisions]
    events += [(c.at, c.state + (f" in favour of {c.successor}" if c.successor else "")) for c in trace.history]
    yield from (f"  {at:%Y-%m-%d %H:%M}  {event}" for at, event in sorted(events, key=lambda event: event[0]))
    for other in trace.related:
        titles = dict.fromkeys(pattern.disputes, "In dispute with") | dict.fromkeys(pattern.replaces, "Replaces")
        yield f"\n{titles.get(other.id, 'Replaced by')}"
        yield from pattern_lines(other, "  ")
    for number, source in enumerate(trace.sources):
        verb = "Supported" if number else "Written"
        yield f"\n{verb} by {source.run_id or 'a statement'}, {source.learned_at:%Y-%m-%d}"
        yield from (line for episode in source.cited for line in _episode_lines(episode, "  "))
        if source.also_saw:
            yield f"  The call also saw {', '.join(source.also_saw)}"
        if source.authors:
            yield f"  Authors in the call: {', '.join(source.authors)}"


def _episode_lines(episode: "EpisodeTrace", indent: str) -> Iterator[str]:
    if not episode.intact:
        fate = "was erased." if episode.erased else "is missing or altered. Run `stillhouse repair`."
        yield f"{indent}{episode.id}  {fate}"
        return
    authors = f", with {', '.join(episode.authors)}" if episode.authors else ""
    yield f"{indent}{episode.id}  {episode.kind}, {episode.at:%Y-%m-%d %H:%M}, {episode.source_type}{authors}"
    for passage in episode.passages or ():
        yield f"{indent}  {passage.role} ({passage.voice}):"
        yield from quoted(passage.text, f"{indent}  ")
