"""`why`, `runs` and `replay`: where a thing came from, and running again what made it."""

from stillhouse.tracing.lineage import Lineage
from stillhouse.tracing.patterns import EpisodeOffspring, EpisodeTrace, PatternTrace, why
from stillhouse.tracing.replaying import Replay, replay
from stillhouse.tracing.runs import RunSummary, cancel_run, run_summaries, run_summary

__all__ = [
    "EpisodeOffspring",
    "EpisodeTrace",
    "Lineage",
    "PatternTrace",
    "Replay",
    "RunSummary",
    "cancel_run",
    "replay",
    "run_summaries",
    "run_summary",
    "why",
]
