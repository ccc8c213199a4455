"""Contemplation for other assistants, and the laboratory's meditation and dialogue."""
