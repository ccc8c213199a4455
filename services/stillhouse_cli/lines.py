"""Patterns and their lineage, as lines for a person to read."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from stillhouse_cli.gate_lines import revision_line, summary_lines
from stillhouse_cli.terminal import quoted

if TYPE_CHECKING:
    from stillhouse.memory import Pattern
    from stillhouse.persona import Dependent
    from stillhouse.tracing import EpisodeOffspring, EpisodeTrace, Lineage, PatternTrace
    from stillhouse.trust import RevocationReport


def pattern_lines(pattern: "Pattern", lead: str = "") -> Iterator[str]:
    cited = ", ".join(pattern.episodes[:3]) + (" and more" if len(pattern.episodes) > 3 else "")
    marks = [pattern.source_type, f"trust {pattern.trust_score:.2f}", f"support {pattern.support}"]
    marks += [] if pattern.state == "live" else [pattern.state]
    marks += ["disputed"] if pattern.disputes else []
    yield lead + " ".join(pattern.text.split())
    yield f"{' ' * len(lead)}{pattern.id}  {', '.join(marks)}; cites {cited}"


def lineage_lines(trace: "PatternTrace | EpisodeOffspring | Lineage") -> Iterator[str]:
    from stillhouse.tracing import Lineage

    if isinstance(trace, Lineage):
        yield from _descent_lines(trace)
        return
    yield from _pattern_lineage(trace)
    if trace.shaped:
        yield f"\nIt shaped: {', '.join(trace.shaped)}"


def _descent_lines(descent: "Lineage") -> Iterator[str]:
    groups = {
        "Revisions": list(map(revision_line, descent.revisions)),
        "Skills": descent.skills,
        "Proposals": [line for proposal in descent.proposals for line in summary_lines(proposal)],
        "Patterns": [line for pattern in descent.patterns for line in pattern_lines(pattern)],
        "Episodes": descent.episodes,
        "Authors": descent.authors,
    }
    yield descent.subject
    for title, lines in groups.items():
        yield from (f"\n{title}", *(f"  {line}" for line in lines)) if lines else ()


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


def revocation_lines(result: "RevocationReport") -> Iterator[str]:
    groups = {
        "Withdrawn": result.withdrawn,
        "Live again": result.reopened,
        "Changed in support, trust or state": result.also_changed,
        "Kept, because you vouched for them": result.kept,
    }
    yield f"Author: {result.author}"
    for title, patterns in groups.items():
        yield f"{title}: {len(patterns)}"
        yield from (f"  {pattern.id}  {' '.join(pattern.text.split())}" for pattern in patterns)
    yield f"Episodes to read again: {result.requeued_episodes}. Episodes ignored: {result.ignored_episodes}."
    if result.stale_proposals:
        yield f"Proposals that go stale: {', '.join(result.stale_proposals)}"
    yield from dependent_lines(result.dependents, "this author's calls")


def dependent_lines(dependents: "list[Dependent]", origin: str) -> Iterator[str]:
    if dependents:
        yield f"These came from {origin}. They stay in the character until you change them:"
    for item in dependents:
        yield f"  {item.path}" + (f"  (`stillhouse rollback {item.revision}`)" if item.revision else "")


def _episode_lines(episode: "EpisodeTrace", indent: str) -> Iterator[str]:
    if not episode.intact:
        fate = "was erased." if episode.erased else "is missing or altered. Run `stillhouse verify`."
        yield f"{indent}{episode.id}  {fate}"
        return
    authors = f", with {', '.join(episode.authors)}" if episode.authors else ""
    yield f"{indent}{episode.id}  {episode.kind}, {episode.at:%Y-%m-%d %H:%M}, {episode.source_type}{authors}"
    for passage in episode.passages or ():
        yield f"{indent}  {passage.role} ({passage.voice}):"
        yield from quoted(passage.text, f"{indent}  ")
