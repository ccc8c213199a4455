"""The owner's decisions as the log holds them, so that they outlive the database.

Each feature has its own kinds. A decision is logged as the last step of the transaction that makes it, since the log
cannot be rolled back. It is redone when the database turns out not to have it.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, ClassVar

from stillhouse.store.records import Record

if TYPE_CHECKING:
    from stillhouse.memory.memory import Memory


class Decided(Record):
    kind: ClassVar[str]
    holds_in_a_fork: ClassVar[bool] = False

    def quotes(self) -> Iterable[str]:
        """The ids of what it holds the words of. An erasure that reaches one takes this record too."""
        return ()

    def redo(self, memory: "Memory", at: datetime) -> None:
        """It adds nothing to the log, and changes nothing in a database that has the decision already."""
        raise NotImplementedError
