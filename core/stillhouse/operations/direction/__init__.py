"""Self-direction as the owner uses it: beats, the overview, answers to requests, self-healing and societies."""
