"""How far a new owner has come, on the way from an empty home to a first proposal."""

from dataclasses import dataclass
from typing import get_args

from stillhouse.chat import Actions
from stillhouse.deployment import model_problem
from stillhouse.persona.proposals import Status
from stillhouse.workspace import Workspace


@dataclass(frozen=True)
class FirstSteps:
    model_problem: str | None
    has_notes: bool
    has_an_answer: bool
    corrections: int


def first_steps(workspace: Workspace) -> FirstSteps | None:
    """None once the agent has proposed something."""
    if workspace.gate.proposals.with_status(*get_args(Status), limit=1):
        return None
    return FirstSteps(
        model_problem=model_problem(workspace.settings.model),
        has_notes=bool(workspace.memory.imports.latest(1, 0)),
        has_an_answer=bool(Actions(workspace.database).openings(1)),
        corrections=sum(case.is_correction for case in workspace.memory.cases.holding()),
    )
