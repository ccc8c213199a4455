"""Implementations of the protocols. The only network code in the library is here."""

from stillhouse.backends.faults import ServerUnfit
from stillhouse.backends.fetched import fetched_models
from stillhouse.backends.ollama import Ollama

__all__ = ["Ollama", "ServerUnfit", "fetched_models"]
