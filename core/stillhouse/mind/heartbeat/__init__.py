"""Self-direction: a beat picks a goal, plans it from a closed list, and carries it out under a contract."""
