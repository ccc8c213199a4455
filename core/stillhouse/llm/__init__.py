"""How we talk to a model: the protocol, prompts, fencing, the budget and validated replies."""
