"""What a home is for, and how far a new owner has come on the way to a first proposal."""

from dataclasses import dataclass
from typing import get_args

from stillhouse.chat import Actions
from stillhouse.deployment import model_problem
from stillhouse.outbox import AdapterState, Periods, list_drafts
from stillhouse.persona.files import read_files
from stillhouse.persona.proposals import Status
from stillhouse.persona.templates import DEFAULT_CHARACTER, read_template
from stillhouse.workspace import Workspace


@dataclass(frozen=True)
class FirstSteps:
    model_problem: str | None
    has_notes: bool
    has_an_answer: bool
    corrections: int
    has_an_account: bool
    has_a_draft: bool


def first_steps(workspace: Workspace) -> FirstSteps | None:
    """None once the agent has proposed something."""
    if _has_proposed(workspace):
        return None
    return FirstSteps(
        model_problem=model_problem(workspace.settings.model),
        has_notes=not workspace.memory.imports.is_empty(),
        has_an_answer=bool(Actions(workspace.database).openings(1)),
        corrections=sum(case.is_correction for case in workspace.memory.cases.holding()),
        has_an_account=_has_had_an_account(workspace),
        has_a_draft=bool(list_drafts(workspace, "all", 1, 0)),
    )


def is_on_moltbook(workspace: Workspace) -> bool:
    """Whatever its purpose, the owner of a home that can publish must see that, and be able to stop it."""
    is_paused = bool(Periods(workspace.database).paused)
    return workspace.settings.agent.purpose == "moltbook" or is_paused or _has_had_an_account(workspace)


def is_undecided(workspace: Workspace) -> bool:
    """Whether to ask what it is for. A home that has been used has shown that."""
    if workspace.settings.agent.purpose or is_on_moltbook(workspace):
        return False
    is_used = Actions(workspace.database).openings(1) or _has_proposed(workspace)
    return not (is_used or workspace.memory.patterns.count_by_state())


def has_the_usual_character(workspace: Workspace) -> bool:
    """Whether it has the one that nobody chose."""
    is_untouched = read_files(workspace.home.root).texts == read_template(DEFAULT_CHARACTER)
    return is_untouched and not workspace.settings.agent.purpose


def _has_proposed(workspace: Workspace) -> bool:
    return bool(workspace.gate.proposals.with_status(*get_args(Status), limit=1))


def _has_had_an_account(workspace: Workspace) -> bool:
    """In Compose an adapter runs in any case, but without a key it is idle and does not attach."""
    adapter = workspace.database.fact_as(AdapterState, "adapter")
    return bool(workspace.database.fact("period") or (adapter and (adapter.attached or adapter.state != "idle")))
