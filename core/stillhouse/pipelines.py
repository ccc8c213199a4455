"""Every pipeline, for `replay`, the schedule and the workers. A new one is added here."""

from typing import Any

from stillhouse.brief import LISTEN
from stillhouse.chat import ASK
from stillhouse.contemplation import CONTEMPLATE
from stillhouse.distill import DISTILL, EVOLVE
from stillhouse.growth import GROWTH
from stillhouse.habits import COMPLAINTS
from stillhouse.heartbeat import HEARTBEAT
from stillhouse.laboratory import DIALOGUE
from stillhouse.outbox import PUZZLE, RELEVANCE, WRITE
from stillhouse.review import TRIAL
from stillhouse.runs.pipeline import Pipeline

_ALL: list[Pipeline[Any, Any]] = [
    DISTILL,
    EVOLVE,
    *GROWTH.values(),
    COMPLAINTS,
    ASK,
    TRIAL,
    RELEVANCE,
    WRITE,
    PUZZLE,
    CONTEMPLATE,
    DIALOGUE,
    HEARTBEAT,
    LISTEN,
]
PIPELINES = {pipeline.kind: pipeline for pipeline in _ALL}
STEPS = {step.name: step for pipeline in _ALL for step in pipeline.steps}
