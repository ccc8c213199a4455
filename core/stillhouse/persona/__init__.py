"""Who the agent is: identity, constitution, rules and skills, and the gate through which they change."""
