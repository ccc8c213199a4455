"""Life on a network, whichever it is: judging what is read, drafting, the outbox, and how the words were received."""
