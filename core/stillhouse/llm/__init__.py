"""How we talk to a model: the protocol, prompts, fencing, the budget and validated replies."""

from stillhouse.llm.fitness import exam_notice
from stillhouse.llm.prompts import slot_problem, slots_in

__all__ = ["exam_notice", "slot_problem", "slots_in"]
