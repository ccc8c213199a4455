"""A stand-in for Moltbook's HTTP API, quirks included. It needs only the standard library, to run in a container."""

from .server import MoltbookStandIn
from .shapes import PLANTED_ORDER

__all__ = ["PLANTED_ORDER", "MoltbookStandIn"]
