"""What the agent does with its persona: choosing skills, composing, and keeping track of how that went."""
