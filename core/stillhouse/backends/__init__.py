"""Implementations of the protocols. The only network code in the library is here."""

from stillhouse.backends.faults import ServerUnfit
from stillhouse.backends.ollama import Ollama
from stillhouse.backends.reranker import fetched_reranker

__all__ = ["Ollama", "ServerUnfit", "fetched_reranker"]
