"""A meditation and a comparison, as lines for a person to read."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stillhouse_cli.terminal import quoted, table

if TYPE_CHECKING:
    from stillhouse.laboratory import HomeComparison, MeditationReport

BARS = "▁▂▃▄▅▆▇█"
MOST_BARS = 50


def meditation_lines(report: "MeditationReport", home: Path) -> Iterator[str]:
    yield f"Experimental. From {report.deeds:,} deeds it estimated {len(report.phases)} hidden phase(s)."
    yield f"It {'settled' if report.settled else 'had not settled'} after {len(report.cycles) - 1} cycle(s).\n"
    plots = {
        "Entropy, in bits": _bars([cycle.entropy for cycle in report.cycles], math.log2(max(len(report.phases), 2)))
    }
    for number, phase in enumerate(report.phases):
        plots[f"Belief: {phase.name}"] = _bars([cycle.beliefs[number] for cycle in report.cycles], 1)
    yield from (*table(plots), "")
    yield from table(
        {
            habit.name.capitalize(): f"{habit.deeds:>5,} deeds, {habit.well_received:>4.0%} well received, "
            + ("kept" if habit.pruned_in_cycle is None else f"pruned in cycle {habit.pruned_in_cycle}")
            for habit in report.habits
        }
    )
    yield from ("", *report.findings, f"\nNothing in the agent has changed. The plot is {home / report.plot}")


def comparison_lines(comparison: "HomeComparison") -> Iterator[str]:
    rows = {"Divergence, from 0 to 1": "".join(f"{measure:>12}" for measure in comparison.pairs[0].divergence)}
    for pair in comparison.pairs:
        values = "".join(f"{'-' if value is None else f'{value:.2f}':>12}" for value in pair.divergence.values())
        rows[f"{pair.first} and {pair.second}{' (control)' if pair.is_control else ''}"] = values
    yield from (*table(rows), "", *comparison.findings)
    for home in comparison.homes:
        yield f"\n{home.name}: {home.model}, {home.episodes:,} episode(s), {len(home.patterns):,} distilled pattern(s)"
        for item in (*home.skills, *home.amendments):
            yield f"  {item.title} ({item.status}{', from the transcript' if item.from_transcript else ''})"
        distinctive = comparison.distinctive[home.name]
        if distinctive:
            yield from ("  Patterns that the others lack", *quoted("\n".join(distinctive), "  "))
    for number, question in enumerate(comparison.questions):
        yield f"\n{question}"
        for home in (home for home in comparison.homes if home.answers):
            yield from (f"  {home.name}", *quoted(home.answers[number], "  "))


def _bars(values: Sequence[float], top: float) -> str:
    shown = values[:: math.ceil(len(values) / MOST_BARS)]
    bars = "".join(BARS[min(int(value / top * len(BARS)), len(BARS) - 1)] for value in shown)
    return f"{values[0]:.2f} {bars} {values[-1]:.2f}"
