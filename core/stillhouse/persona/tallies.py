"""What the last trial of each proposal came to. It holds no text, so it outlasts the trial's journal."""

from typing import Literal

from stillhouse.store.records import Record
from stillhouse.store.shelf import Shelf, Shelved

FEWEST_TO_TELL = 3
FEWEST_BREAKS_TO_TELL = 2

Verdict = Literal["fixed", "broke", "same", "open"]
"""An open one waits for the owner's pick."""


class Tally(Record):
    fixes: int
    breaks: int
    marked: int
    """With those that it left as good or as bad as they were."""
    open: int
    untouched: int
    """The cases that were looked at and not answered, since it does not reach their prompt."""
    is_worse: bool
    never_chosen: bool
    summary: str


class Tried(Shelved):
    """Its id is the proposal's."""

    run_id: str = ""
    """Empty if there was nothing to answer."""
    verdicts: list[Verdict] = []
    breaks_a_case: bool = False
    """Whether it spoils an answer that the owner wrote. No number of fixes makes up for that."""
    untouched: int = 0
    recent: int = 0
    """For a skill, how many recent messages it was held against."""
    chosen_for: list[str] = []
    """The episodes of those for which it would have been chosen."""

    @property
    def tally(self) -> Tally:
        fixes, breaks, still_open = (self.verdicts.count(verdict) for verdict in ("fixed", "broke", "open"))
        marked = len(self.verdicts) - still_open
        # It takes less to hold a change back, which the owner can overrule, than to speak for it.
        can_tell = marked >= FEWEST_TO_TELL or breaks >= FEWEST_BREAKS_TO_TELL or self.breaks_a_case
        never_chosen = bool(self.recent) and not self.chosen_for
        counted = f"fixes {fixes}, breaks {breaks}, of {marked}."
        said = [
            counted.capitalize() if can_tell else f"Too little to tell: {counted}" if marked else "Too little to tell."
        ]
        said += [f"{still_open} wait(s) for your pick."] if still_open else []
        said += [f"It would have been chosen for none of the last {self.recent} message(s)."] if never_chosen else []
        return Tally(
            fixes=fixes,
            breaks=breaks,
            marked=marked,
            open=still_open,
            untouched=self.untouched,
            is_worse=self.breaks_a_case or (can_tell and breaks > fixes),
            never_chosen=never_chosen,
            summary=" ".join(said),
        )


TRIED = Shelf("tried", Tried, 5000)
