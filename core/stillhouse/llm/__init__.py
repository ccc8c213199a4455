"""How we talk to a model: the protocol, prompts, fencing, the budget and validated replies."""

from stillhouse.llm.prompts import slot_problem, slots_in

__all__ = ["slot_problem", "slots_in"]
