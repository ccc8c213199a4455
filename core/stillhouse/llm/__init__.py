"""How we talk to a model: the protocol, prompts, fencing, the budget and validated replies."""

from stillhouse.llm.fitness import exam_notice
from stillhouse.llm.prompts import slot_problem, slots_in
from stillhouse.llm.stopping import raise_if_stopped, stopped_by

__all__ = ["exam_notice", "raise_if_stopped", "slot_problem", "slots_in", "stopped_by"]
