"""What the check found in an answer. It is stored once, and holds only places, so it has no words to erase."""

from typing import Literal

from stillhouse.store.records import Record

Status = Literal["supported", "unsupported", "unchecked"]


class Words(Record):
    """A stretch of an excerpt or a case."""

    id: str
    start: int
    end: int


class Finding(Record):
    """For one sentence, by its place in the answer."""

    start: int
    end: int
    status: Status
    rests_on: tuple[Words, ...] = ()
    against: tuple[Words, ...] = ()
    """Of another note, which says otherwise."""
    lacking: tuple[tuple[int, int], ...] = ()
    """The places of its figures, names and addresses that are in nothing that was recalled."""


class Findings(Record):
    sentences: tuple[Finding, ...] = ()
    withheld: int = 0
    """How many more failed, and are not in the answer."""
    is_declined: bool = False
    nearest: tuple[Words, ...] = ()
    """What comes closest, if it is declined."""
    lacked_a_checker: bool = False
