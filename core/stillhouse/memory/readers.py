"""Whom material is gathered for."""

from enum import IntEnum


class Reader(IntEnum):
    """Each may see all that the ones before it may. So the audience of a thing is the first that may see it."""

    PUBLIC = 0
    """A network, a peer, the other side of a dialogue, or whoever gets a research bundle."""
    ASSISTANT = 1
    """A program with the assistant's token. It also sees what it has sent itself."""
    OWNER = 2

    @property
    def node(self) -> str:
        """As an origin of something, it keeps that from the readers before this one."""
        return f"reader:{self.name.lower()}"
