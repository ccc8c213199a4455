"""The layers that turn knowledge into proposals. Each plans cases from the home, and drafts changes from a case."""
