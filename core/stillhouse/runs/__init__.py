"""Runs: work that is journalled, so that it can be resumed and replayed."""

from stillhouse.runs.admission import Priority
from stillhouse.runs.jobs import Job, Jobs, Position
from stillhouse.runs.steps import Background, Recorder, Step, Transcript

__all__ = ["Background", "Job", "Jobs", "Position", "Priority", "Recorder", "Step", "Transcript"]
