"""Checks each sentence of an answer against the words that it rests on, and keeps back what fails."""

from stillhouse.checking.bars import BAR, Sitting, bar_in, models_of, note_sitting, sitting_of
from stillhouse.checking.grounds import Ground, Line, as_prose, excerpts_behind, grounds_behind
from stillhouse.checking.promises import SAID_BY_CODE, what_to_forget, without_promises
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
from stillhouse.checking.telling import borne_out, contradicting, has_a_detail, with_blanks

__all__ = [
    "BAR",
    "OPENINGS_OF_REMARKS",
    "SAID_BY_CODE",
    "Citation",
    "Claim",
    "Ground",
    "Line",
    "Screen",
    "Screened",
    "Sitting",
    "Sourcing",
    "Support",
    "as_prose",
    "bar_in",
    "borne_out",
    "contradicting",
    "excerpts_behind",
    "grounds_behind",
    "has_a_detail",
    "is_about_the_notes",
    "marked",
    "models_of",
    "note_sitting",
    "sitting_of",
    "sourcing_of",
    "what_to_forget",
    "with_blanks",
    "without_forged_marks",
    "without_marks",
    "without_promises",
]
