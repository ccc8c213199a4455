"""Holding a home for many callers at once: the lock, background runs and the schedule. It knows no web framework."""
