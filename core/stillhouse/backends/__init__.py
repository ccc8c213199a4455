"""Implementations of the protocols. The only network code in the library is here."""

from stillhouse.backends.ollama import Ollama

__all__ = ["Ollama"]
