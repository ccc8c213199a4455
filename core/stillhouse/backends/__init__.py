"""Implementations of the protocols. The only network code in the library is here."""
