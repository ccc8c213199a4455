"""Holding a home for many callers at once: the lock, background runs and the schedule. It knows no web framework."""

from stillhouse.hosting.host import Host
from stillhouse.hosting.runner import Runner
from stillhouse.hosting.schedule import CYCLE

__all__ = ["CYCLE", "Host", "Runner"]
