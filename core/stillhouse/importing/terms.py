"""What the owner has said about an import."""

from dataclasses import dataclass, field

from stillhouse.errors import BadInput
from stillhouse.importing.plain import Speaker


@dataclass(frozen=True)
class Terms:
    speaker: Speaker = field(default_factory=Speaker)
    sync: bool = False
    """A file of records loses what it no longer holds, even if it is a transcript or was named by itself."""
    dry_run: bool = False
    public: bool | None = None
    """Whether anyone may see it. None leaves that as it was: at first, private unless it is a network's record."""
    keep: bool = False
    """What a folder or a file of records has lost is still recalled."""
    replace: bool = False
    """An upload takes the place of an earlier one of the same name."""

    def __post_init__(self) -> None:
        if self.sync and self.keep:
            raise BadInput("One lets go what the other keeps. Give --sync or --keep, not both.")
