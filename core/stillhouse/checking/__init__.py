"""Checks each sentence of an answer against the words that it rests on, and keeps back what fails."""

from stillhouse.checking.bars import BAR, Sitting, bar_in, models_of, note_sitting, sitting_of
from stillhouse.checking.grounds import Ground, as_prose, excerpts_behind, grounds_behind
from stillhouse.checking.promises import NOT_SCHEDULED, SAID_BY_CODE, is_a_reminder, what_to_forget, without_promises
from stillhouse.checking.screening import Screen, Screened, is_about_the_notes
from stillhouse.checking.sources import (
    OPENINGS_OF_REMARKS,
    Citation,
    Claim,
    Sourcing,
    marked,
    sourcing_of,
    without_forged_marks,
    without_marks,
)
from stillhouse.checking.supporting import Support

__all__ = [
    "BAR",
    "NOT_SCHEDULED",
    "OPENINGS_OF_REMARKS",
    "SAID_BY_CODE",
    "Citation",
    "Claim",
    "Ground",
    "Screen",
    "Screened",
    "Sitting",
    "Sourcing",
    "Support",
    "as_prose",
    "bar_in",
    "excerpts_behind",
    "grounds_behind",
    "is_a_reminder",
    "is_about_the_notes",
    "marked",
    "models_of",
    "note_sitting",
    "sitting_of",
    "sourcing_of",
    "what_to_forget",
    "without_forged_marks",
    "without_marks",
    "without_promises",
]
