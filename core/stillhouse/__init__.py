"""An agent that distills its own experience on a local model. These two names are the public interface."""

from stillhouse.agent import Agent
from stillhouse.errors import StillhouseError

__all__ = ["Agent", "StillhouseError"]
__version__ = "0.2.0"  # Here, since the images run the source without installing it.
