"""`meditate`: reads the log, and saves a plot of the result."""

from collections.abc import Sequence
from datetime import timedelta

from stillhouse.laboratory.habits import deeds
from stillhouse.laboratory.meditation import Meditation, meditate
from stillhouse.store.files import write_atomically
from stillhouse.workspace import Workspace

WIDTH = 480
HEIGHT = 120

_COLOURS = ("#3479b0", "#c06a35", "#3f9160")


class MeditationReport(Meditation):
    plot: str
    """An SVG file, by its path within the home."""


def meditate_on(workspace: Workspace, days: int | None, cycles: int) -> MeditationReport:
    since = workspace.clock() - timedelta(days=days) if days else None
    meditation = meditate(deeds(workspace.memory, since), cycles)
    path = f"reports/{workspace.clock().astimezone().date()}-meditation.svg"
    write_atomically(workspace.home.root / path, _plot(meditation))
    workspace.write_if_free("meditate", lambda: workspace.database.count({"meditations": 1}))
    return MeditationReport(**dict(meditation), plot=path)


def _plot(meditation: Meditation) -> str:
    """It holds numbers and our own words, so nothing in it needs escaping."""
    beliefs = {
        phase.name: [cycle.beliefs[n] for cycle in meditation.cycles] for n, phase in enumerate(meditation.phases)
    }
    entropy = {"bits": [cycle.entropy for cycle in meditation.cycles]}
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH + 120} {HEIGHT * 2 + 110}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
        f"{_panel('Entropy of the belief', entropy, 1.6, 30)}{_panel('Belief in each phase', beliefs, 1, HEIGHT + 80)}"
        "</svg>\n"
    )


def _panel(title: str, series: dict[str, list[float]], top: float, y: int) -> str:
    def points(values: Sequence[float]) -> str:
        return " ".join(
            f"{WIDTH * n / (len(values) - 1):.1f},{HEIGHT * (1 - v / top):.1f}" for n, v in enumerate(values)
        )

    lines = "".join(
        f'<polyline points="{points(values)}" fill="none" stroke="{colour}" stroke-width="2"/>'
        f'<text x="{WIDTH + 10}" y="{14 + 16 * row}" fill="{colour}">{name}</text>'
        for row, ((name, values), colour) in enumerate(zip(series.items(), _COLOURS, strict=False))
    )
    cycles = len(next(iter(series.values()))) - 1
    return (
        f'<g transform="translate(40 {y})"><text y="-10" font-weight="bold">{title}</text>'
        f'<path d="M0 0V{HEIGHT}H{WIDTH}" fill="none" stroke="gray"/>{lines}<g text-anchor="end">'
        f'<text x="-6" y="8">{top:g}</text><text x="-6" y="{HEIGHT}">0</text>'
        f'<text x="{WIDTH}" y="{HEIGHT + 16}">cycle {cycles}</text></g></g>'
    )
